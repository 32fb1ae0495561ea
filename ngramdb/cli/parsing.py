"""What every command does with its arguments, beyond what Typer does."""

import glob
import os
import platform
from collections import Counter
from typing import Any

from typer.core import TyperCommand

# A parameter takes paths if this is what its help calls its value.
_PATH_METAVARS = {"PATH", "FILE", "DEST"}


class StrictCommand(TyperCommand):
    """Refuses a repeated option that takes one value, and expands paths where no shell does."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Fill the context's `params` from the arguments. Gives those that are left over."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for parameter, times in Counter(given).items():
            if times > 1 and _takes_one_value(parameter):
                names = " / ".join([*parameter.opts, *parameter.secondary_opts])
                ctx.fail(f"{names} takes one value, but is given {times} times. Give it once.")
        left_over = super().parse_args(ctx, args)
        if platform.system() == "Windows":
            for parameter in self.params:
                if str(parameter.metavar).strip("[].") in _PATH_METAVARS:
                    ctx.params[parameter.name] = _expanded(ctx.params[parameter.name])
        return left_over


def _takes_one_value(option: Any) -> bool:
    """A flag with two sides, such as --lowercase/--keep-case, takes one. A plain flag does not."""
    if option.is_flag:
        return bool(option.secondary_opts)
    return not option.multiple


def _expanded(value: Any) -> Any:
    """A path with ~ and variables spelled out. In a list, a wildcard gives the files that fit."""
    if value is None:
        return None
    if not isinstance(value, list | tuple):
        return type(value)(os.path.expandvars(os.path.expanduser(value)))
    paths = []
    for path in map(_expanded, value):
        fitting = [] if os.path.exists(path) else sorted(glob.glob(path, recursive=True))
        paths += fitting or [path]
    return paths
