"""What CCNet's models expect to have been done to a text before it is cut into pieces.

The rules are those of datatrove's KenLM scorer. They are CCNet's (Wenzek et al. 2020), except that
a whole number becomes one zero, where CCNet makes a zero of each digit.
"""

import re
import unicodedata

import regex

CCNET = "ccnet"

# Digits of any script, with at most one decimal separator between them.
_NUMBER = regex.compile(r"\p{Nd}+(?:[.,\u060c\u066b\u2396-\u2398]\p{Nd}+)?")
# The same in ASCII text, where `re` finds it sooner.
_ASCII_NUMBER = re.compile(r"[0-9][0-9]*(?:[.,][0-9]+)?")

# Each plain spelling, with the characters that it replaces.
_PLAIN_PUNCTUATION = {
    '"': "“”„«»《》「」",
    "'": "’´",
    ",": "，、",
    ".": "。",
    ". ": "．",
    "...": "…",
    ":": "：∶",
    ";": "；",
    "?": "？",
    "!": "！",
    "-": "–━►",
    " - ": "—",
    "(": "（",
    ")": "）",
    "[": "【",
    "]": "】",
    "<": "\u3008",
    ">": "\u3009",
    "~": "～",
    "%": "％",
}
_PLAIN = {mark: plain for plain, marks in _PLAIN_PUNCTUATION.items() for mark in marks}
_PUNCTUATION = re.compile(f"[{''.join(_PLAIN)}]")

_ASCII_CONTROLS = bytes([*range(0x20), 0x7F])
_OTHER_CONTROLS = re.compile(r"[\x80-\x9f]")
_ASCII = bytes(range(0x80))


def normalized(text: str) -> str:
    """The `text` in lower case, with no accents, 0 for each number, and plain punctuation.

    Control characters are deleted. Line breaks and tabs are among them, and leave no space.
    """
    text = text.lower()
    if text.isascii():
        text = _ASCII_NUMBER.sub("0", text).strip()
    else:
        text = _without_accents(_NUMBER.sub("0", text)).strip()
        text = _PUNCTUATION.sub(lambda found: _PLAIN[found[0]], text)
        text = _OTHER_CONTROLS.sub("", text)
    return text.encode().translate(None, _ASCII_CONTROLS).decode()


def _without_accents(text: str) -> str:
    """The text decomposed, and without the marks that take no space of their own."""
    text = unicodedata.normalize("NFD", text)
    # Dropping ASCII as bytes is quick, and in many languages it leaves little to look at.
    for character in set(text.encode().translate(None, _ASCII).decode()):
        if unicodedata.category(character) == "Mn":
            text = text.replace(character, "")
    return text
