"""Fonts that draw other signs in the places of letters: in Symbol, `b` is `β`."""

# Word stores such a sign either as its code in the font, or as that code plus this.
_PRIVATE_USE = 0xF000
_CODES = range(0x21, 0x100)

UNKNOWN_SIGN = "\ufffd"

# Adobe's Symbol encoding, by each row's first code. Pieces of tall brackets are unknown signs.
_SYMBOL_ROWS = {
    0x20: " !∀#∃%&∋()∗+,−./0123456789:;<=>?",
    0x40: "≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
    0x60: "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
    0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵",
    0xC0: "ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓",
    0xE0: "◊⟨®©™∑",
    0xF1: "⟩∫",
}
_SYMBOL = {
    code: sign for first, row in _SYMBOL_ROWS.items() for code, sign in enumerate(row, first)
}


def _translation(signs: dict[int, str]) -> dict[int, str]:
    plain = {code: signs.get(code, UNKNOWN_SIGN) for code in _CODES} | {ord(" "): " "}
    return plain | {_PRIVATE_USE + code: sign for code, sign in plain.items()}


# By each font's name in lower case, a table for `str.translate` that gives what the font shows.
SYMBOL_FONTS = {"symbol": _translation(_SYMBOL)} | dict.fromkeys(
    ("wingdings", "wingdings 2", "wingdings 3", "webdings", "zapfdingbats", "zapf dingbats"),
    _translation({}),
)


def sign_at(code: int, font: str) -> str:
    """Return the character that `font` shows for `code`, or `UNKNOWN_SIGN`."""
    if code in SYMBOL_FONTS.get(font.lower(), ()):
        return SYMBOL_FONTS[font.lower()][code]
    if 0 <= code <= 0x10FFFF and chr(code).isprintable():  # No private character is printable.
        return chr(code)
    return UNKNOWN_SIGN
