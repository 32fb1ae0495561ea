"""The options under which a file is read, which travel with it as `File.options`."""

import re
from dataclasses import dataclass, fields

from ngramdb.commands.groups import InputOptions
from ngramdb.errors import OptionError

# As `unit`, it undoes a unit that a corpus remembers. In `skip`, it undoes a format's defaults.
NONE = "none"


@dataclass(kw_only=True)
class SourceOptions(InputOptions):
    """All that a reader may need: the declared `InputOptions`, and the order of `dates`.

    A field that is added to `FileOptions` or `InputOptions` reaches every reader through this.
    """

    dates: str | None = None

    def __post_init__(self) -> None:
        # One spelling for each meaning, since a corpus compares these with those it remembers.
        if self.unit is not None:
            self.unit = _element_names("unit", self.unit)
            if "," in self.unit:
                raise OptionError(f"`unit` takes one name, not '{self.unit}'.")
        if self.skip is not None:
            self.skip = _element_names("skip", self.skip or NONE)
        if self.columns is not None:
            self.columns = _column_names(self.columns)
        if self.unit_name in self.names_to_skip:
            raise OptionError(f"'{self.unit}' cannot be both the `unit` and in `skip`.")

    @property
    def unit_name(self) -> str | None:
        """The element that makes a document, in lower case, or None if the format decides."""
        return None if self.unit == NONE else self.unit

    @property
    def names_to_skip(self) -> frozenset[str]:
        """The elements that `skip` names, in lower case."""
        return frozenset(str(self.skip or NONE).split(",")) - {NONE}

    @property
    def skips_defaults(self) -> bool:
        """Whether the elements that a format leaves out unasked stay out."""
        return NONE not in str(self.skip or "").split(",")

    @staticmethod
    def of(command: object) -> "SourceOptions":
        """Those that a `command`'s arguments have, with defaults for the rest."""
        names = [field.name for field in fields(SourceOptions) if hasattr(command, field.name)]
        return SourceOptions(**{name: getattr(command, name) for name in names})


def _element_names(option: str, given: object) -> str:
    """The names `given` to an `option`, sorted, with commas between. `<tei:Sp>` becomes `sp`."""
    written = _listed(option, given, "elements")
    names = {name.strip("</>").rpartition(":")[2].lower() for name in written}
    if not names or "" in names:
        raise OptionError(f"`{option}` needs an element's name, or '{NONE}'.")
    return ",".join(sorted(names))


def _column_names(given: object) -> str:
    """The names `given` as `columns`, in their order, with commas between."""
    names = _listed("columns", given, "columns")
    has_gap = isinstance(given, str) and re.search(r"(^|,)\s*,", given)
    if not names or has_gap or (isinstance(given, list | tuple) and "" in given):
        raise OptionError("`columns` needs a name for each column, or _ for one to leave out.")
    return ",".join(names).lower()


def _listed(option: str, given: object, things: str) -> list[str]:
    """The names of `things` that were `given` to an `option`, as a list or with commas between."""
    listed = given if isinstance(given, list | tuple | set | frozenset) else [given]
    if not all(isinstance(each, str) for each in listed):
        raise OptionError(f"`{option}` takes the names of {things}, as text.")
    return " ".join(map(str, listed)).replace(",", " ").split()
