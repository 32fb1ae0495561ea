"""Join tokens into text that reads naturally."""

from collections.abc import Iterable

from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers import SPACE, UNSPACED, compiled

_CLINGS_LEFT = r"[.,;:!?%…।،؟\p{Pe}\p{Pf}]+|n't|'(s|d|m|ll|re|ve)"
_CLINGS_RIGHT = r"[¿¡$£€\p{Ps}\p{Pi}]"
_UNSPACED = rf"[{UNSPACED}\u3000-\u303f\uff01-\uff60]"
_CLITICS = {"s", "t", "d", "m", "ll", "re", "ve"}


def join_tokens(tokens: Iterable[str], settings: Settings) -> str:
    if settings.tokenizer == "chars":
        characters = (token[-1] if token[1:] in settings.markers else token for token in tokens)
        return "".join(characters).replace(SPACE, " ")
    clings_left, clings_right, unspaced = map(compiled, (_CLINGS_LEFT, _CLINGS_RIGHT, _UNSPACED))
    words = list(tokens)
    text: list[str] = []
    open_quotes: set[str] = set()
    after_opener = True
    for word, following in zip(words, [*words[1:], ""], strict=False):
        left, right = bool(clings_left.fullmatch(word)), bool(clings_right.fullmatch(word))
        if word in ("-", "--", "—") or (word in ("'", "’") and following in _CLITICS):
            left = right = True
        elif word in ('"', "'"):
            left = word in open_quotes or not following
            right = not left
            open_quotes ^= {word}
        elif settings.tokenizer == "words" and unspaced.fullmatch(word):
            left = right = True
        text.append(word if left or after_opener else f" {word}")
        after_opener = right
    return "".join(text)
