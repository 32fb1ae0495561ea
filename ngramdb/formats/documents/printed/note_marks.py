"""Leave out the small raised numbers that point to notes, but not powers such as m² or 10⁶."""

import re

from ngramdb.formats.documents.printed.characters import REMOVED, Characters

# What a mark may follow: two letters that are no unit of length, punctuation, or a year.
_ANCHORS = (r"[^\W\d]{2}", r"\D[.,;:!?”’)]", r"\b[12]\d{3}", r"\b[12]\d{3}[.,;:)]")
_UNIT = r"\b(?:[cdkmnµμ]m|ft|yd|mi)"
# The pattern starts with the first digit and looks back from it, since that is much quicker.
# PDFium may put a line break before the mark.
_AFTER_ANCHOR = "|".join(f"(?<={anchor}{gap}.)" for anchor in _ANCHORS for gap in ("", "\r\n"))
_NUMBERS = re.compile(
    rf"[0-9](?:{_AFTER_ANCHOR})(?<!{_UNIT}.)(?<!{_UNIT}\r\n.)[0-9]{{0,2}}(?:[,–-][0-9]{{1,3}})*\b"
)
_BREAK = "\r\n"
_REST_OF_FORMULA = re.compile(r"(?:\r\n)?\(|\s*[=+−<>≤≥·×]")


def remove_note_marks(characters: Characters) -> None:
    """Remove the marks from the page's text, with the line breaks that PDFium adds around them."""
    text = characters.text
    changes: dict[int, str] = {}
    for number in _NUMBERS.finditer(text):
        start, end = number.span()
        if text.endswith(_BREAK, 0, start):
            start -= len(_BREAK)
            if text[start - 1] == ")":
                continue  # TeX sets the power of a bracket so.
        if _REST_OF_FORMULA.match(text, end):
            continue
        own, word = characters.box(number.start()), characters.box(start - 1)
        is_raised = own.height < 0.85 * word.height and word.bottom < own.bottom < word.top
        if not is_raised or abs(own.left - word.right) > word.height / 2:
            continue
        last = characters.box(end - 1)
        if last.height >= 0.85 * word.height:
            continue
        changes |= dict.fromkeys(range(start, end), REMOVED)
        if text.startswith(_BREAK, end) and end + len(_BREAK) < len(text):
            after = characters.box(end + len(_BREAK))
            is_on_line = abs(after.bottom - word.bottom) < word.height / 3
            if is_on_line and abs(after.left - last.right) < word.height:
                is_parted = text[end + len(_BREAK)].isalnum() or after.left - last.right > 1
                changes |= {end: " " if is_parted else REMOVED, end + 1: REMOVED}
    characters.replace(changes)
