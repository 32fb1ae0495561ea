"""Fonts draw an ideograph and its radical with one glyph, for which PDFs often name the radical."""

import re
import unicodedata

_RADICAL = re.compile("[\u2e80-\u2ef3\u2f00-\u2fd5]")
_SUPPLEMENT_START, _KANGXI_START = 0x2E80, 0x2F00
# Unicode's Equivalent_Unified_Ideograph for each of the CJK Radicals Supplement, which NFKC omits.
_SUPPLEMENT = (
    "⺀厂乛乚乙亻冂𠘨刀刂卜㔾小小兀尣尢𡯂巳幺彑𫜹忄心扌攵⺚旡日月歺母"
    "民氵氺灬爫爫丬牛犭王𤴔目示礻𥫗糹纟罓罒㓁冗𦉫羊𦍌𦍋耂肀聿肉𦥑艹艹"
    "艹虎衤覀西见角𧢲讠贝𧾷车辶辶辶邑钅長镸长门𨸏阝雨青韦页风飞食𩙿飠"
    "饣𩠐马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀龟"
)


def without_radicals(text: str) -> str:
    """The text with the usual ideograph for each radical. Its length stays the same."""
    return _RADICAL.sub(_ideograph, text)


def _ideograph(radical: re.Match[str]) -> str:
    code = ord(radical[0])
    if code >= _KANGXI_START:
        return unicodedata.normalize("NFKC", radical[0])
    return _SUPPLEMENT[code - _SUPPLEMENT_START]
