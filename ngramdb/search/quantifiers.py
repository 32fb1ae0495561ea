"""How both syntaxes say how often a part occurs: `?`, `*`, `+`, `{2}`, `{2,3}`, `{2,}`, `{,3}`."""

import re

from ngramdb.search.syntax_errors import MAX_REPEATED_TOKENS, unparsed
from ngramdb.search.tree import Node, Repeated

COUNTED = r"\{ *(?:[0-9]+ *(?:, *[0-9]* *)?|, *[0-9]+ *)\}"
QUANTIFIER = re.compile(rf"[?*+]|{COUNTED}")

_SIGNS = {"?": (0, 1), "*": (0, None), "+": (1, None)}


def repeated(node: Node, quantifier: re.Match[str]) -> Repeated:
    """The `node`, as often as a `quantifier` that was found in the pattern says."""
    sign = quantifier[0].replace(" ", "")
    if sign in _SIGNS:
        return Repeated(node, *_SIGNS[sign], sign)
    text, place = quantifier.string, quantifier.start()
    least, comma, most = sign[1:-1].partition(",")
    if any(len(each) > 9 or int(each or 0) > MAX_REPEATED_TOKENS for each in (least, most)):
        raise unparsed(text, place, f"a count is at most {MAX_REPEATED_TOKENS}. Use + or *.")
    if most and int(most) < int(least or 0):
        raise unparsed(text, place, "the smaller count goes first.")
    highest = int(most) if most else None
    return Repeated(node, int(least or 0), highest if comma else int(least), sign)
