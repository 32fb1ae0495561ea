"""The words of an utterance in CHAT, without the codes that the CHAT manual defines."""

import re

# A time bullet, and a repeated sound as in `↫b-b↫boy`.
_UNSPOKEN_SPAN = re.compile("\x15[^\x15]*\x15|•[0-9_]+•|↫[^↫]*↫")
# A code in square brackets, a linker or terminator such as `+<`, an edge of a group, or a word.
_ITEM = re.compile(r"\[[^][]*\]|\+<|[<>]|[^][\s<>]+")
# After these, the word or group before is left out: it was said again, or is to be excluded.
_RETRACINGS = ("[/]", "[//]", "[///]", "[/-]", "[/?]", "[e]")
_REPLACEMENT = re.compile(r"\[:\s(.*)\]", re.DOTALL)

_PAUSE = re.compile(r"\([0-9:]*\.+[0-9]*\)|#[0-9_#]*$")
_TERMINATOR = re.compile(r'\+[/"!.?]*([.?!])')
_UNTRANSCRIBED = ("xxx", "yyy", "www", "xx", "yy")
# Overlap, pitch, stress, pace, voice and blocking; and the brackets around omitted sounds.
_SIGNS_OF_DELIVERY = re.compile(
    r"[⌈⌉⌊⌋][2-9]?|[()^ˈˌ‹›〔〕↑↓⇗↗→↘⇘∞∾≈≋≡≠∙°◉▁▔☺♋⁇∬∮∆∇⁎§↻⁑⤇⤆\x01-\x08]"
)
_LENGTHENING = re.compile(r"(?<![0-9]):|:(?![0-9])")
_FORM_MARKER = re.compile(r"[@$][\w:+&*$-]*")  # As in `doggy@c`, `agua@s:spa` and `run$v`.
_COMPOUND_JOINT = re.compile(r"(?<=\w)\+(?=\w)")
_STOP_AT_END = re.compile(r"[.?!,]$")


def spoken_text(line: str) -> str:
    """The words and punctuation of a main tier's `line`, or nothing if it has no words."""
    words: list[str] = []
    group_starts: list[int] = []  # Where each open `<` stands among the words.
    scope = 0  # Where the last word or group starts, to which a code would apply.
    for item in _ITEM.findall(_UNSPOKEN_SPAN.sub("", line)):
        if item == "<":
            group_starts.append(len(words))
        elif item == ">":
            scope = group_starts.pop() if group_starts else scope
        elif item in _RETRACINGS:
            del words[scope:]
        elif replacement := _REPLACEMENT.fullmatch(item):
            words[scope:] = map(_spoken_word, replacement[1].split())
        elif not item.startswith("[") and not _PAUSE.fullmatch(item):
            scope = len(words)
            words.append(_spoken_word(item))
    text = " ".join(filter(None, words))
    return text if any(map(str.isalnum, text)) else ""


def _spoken_word(item: str) -> str:
    """A word or a mark as it is usually written, or nothing if the `item` is only a code."""
    if item.isalpha() and item not in _UNTRANSCRIBED:
        return item
    if item.startswith("+"):
        terminator = _TERMINATOR.fullmatch(item)
        return terminator[1] if terminator else ""
    if item in ("„", "‡"):  # They stand for the comma before a tag and after a vocative.
        return ","
    word = _SIGNS_OF_DELIVERY.sub("", item)
    # Events, fillers and fragments begin with &, and words that were not said with 0.
    is_code = word.startswith("&") or (word.startswith("0") and not word[1:2].isdigit())
    word = _FORM_MARKER.sub("", _LENGTHENING.sub("", word))
    if is_code or word.rstrip(".?!,") in _UNTRANSCRIBED:
        stop = _STOP_AT_END.search(word)
        return stop[0] if stop else ""
    return _COMPOUND_JOINT.sub("-", word)
