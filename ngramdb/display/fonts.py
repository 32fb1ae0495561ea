"""Fonts for users' text in figures, whatever its script."""

import logging
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

log = logging.getLogger("ngramdb")

_OWN_FONT = "DejaVu Sans"


def text_style(texts: Iterable[object]) -> dict[str, Any]:
    """Users' text is never mathematics, whatever dollar signs it holds."""
    wanted = {c for c in "".join(map(str, texts)) if c.isprintable() and not c.isascii()}
    families = [_OWN_FONT]
    for family, path in installed() if wanted else ():
        if found := {c for c in wanted if ord(c) in _characters(path)}:
            families.append(family)
            wanted -= found
        if not wanted:
            break
    if wanted:
        scripts = sorted({unicodedata.name(c, "other").split()[0].title() for c in wanted})
        log.warning(
            "No installed font has %s (%s), so the figure shows boxes. Install one, such as Noto "
            "Sans for that script, and delete fontlist*.json from matplotlib's cache folder.",
            " ".join(sorted(wanted)[:8]),
            ", ".join(scripts[:4]),
        )
    return {"parse_math": False, "fontfamily": list(dict.fromkeys(families))}


@cache
def installed() -> list[tuple[str, str]]:
    """Upright fonts, the likeliest first. Last Resort has a box for everything."""
    fonts = [
        font
        for font in font_manager.fontManager.ttflist
        if font.style == "normal" and "Last Resort" not in font.name and "Color" not in font.name
    ]
    fonts.sort(
        key=lambda f: (
            f.name != _OWN_FONT,
            f.weight not in (400, "normal"),
            "Sans" not in f.name,
            f.name,
        )
    )
    return [(font.name, font.fname) for font in fonts]


@cache
def _characters(path: str) -> frozenset[int]:
    with suppress(OSError, RuntimeError):
        return frozenset(FT2Font(path).get_charmap())
    return frozenset()
