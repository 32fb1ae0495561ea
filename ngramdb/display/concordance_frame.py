"""A concordance as a DataFrame that shows as one."""

import re
import shutil
from typing import Any

import pandas as pd

from ngramdb.display import kwic


class Lines(pd.DataFrame):
    """`attrs["hits"]` is the number of all the matches. Without its context, it shows as usual."""

    @property
    def _constructor(self) -> type["Lines"]:
        return Lines

    def __repr__(self) -> str:
        if (shown := self._shown()) is None:
            return repr(pd.DataFrame(self))
        names, rows, caption = shown
        layout = kwic.Layout(names, rows, shutil.get_terminal_size((120, 0)).columns)
        return "\n".join([layout.header(), *map(layout.line, rows), caption])

    def _repr_html_(self) -> Any:
        shown = self._shown()
        plain: Any = pd.DataFrame(self)
        return plain._repr_html_() if shown is None else kwic.as_html(*shown)

    def _shown(self) -> tuple[list[str], list[kwic.Row], str] | None:
        names = list(map(str, self.columns))
        if not (self.columns.is_unique and set(kwic.CONTEXT) <= set(names)):
            return None
        first = self.head(pd.get_option("display.max_rows") or len(self))
        rows: list[kwic.Row] = [
            dict(zip(names, map(_text, row), strict=True)) for row in first.itertuples(index=False)
        ]
        caption = f"{len(self):,} line{'s' * (len(self) != 1)}"
        if (hits := self.attrs.get("hits")) not in (None, len(self)):
            caption += f" of {hits:,} hits"
        return (
            names,
            rows,
            caption + f"; the first {len(first)} are shown" * (len(first) < len(self)),
        )


def _text(value: object) -> str:
    return (
        "" if value is None or value != value else re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(value))
    )
