"""Read a text that is still being typed, and put a suggestion into it."""

import re
from itertools import chain
from typing import NamedTuple

from ngramdb.models.capitals import in_capitals, with_capitals_of
from ngramdb.models.scorer import Scorer
from ngramdb.runtime.arrays import strings
from ngramdb.text.queries import context_tokens
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.subwords import Subwords
from ngramdb.text.tokenizers.tokenizer import Tokenizer

_WIDE_STOPS = "。！？｡"  # A sentence follows these with no space.
_MAY_END_SENTENCE = re.compile(rf"[.!?…।؟۔։።].|[{_WIDE_STOPS}\n]")
_NEXT_WORD = "Name"  # It stands in for the word to come, so that a stop before it can be judged.
_OPENING_QUOTE = re.compile(r"""(?<!\S)["']$""")
# A word's typed length and its length as a token differ by accents, ligatures and invisible
# characters. No more than so many are looked for.
_MOST_DIFFERENCE = 32


class Typed(NamedTuple):
    """A typed text, as a model reads it."""

    ended: list[str]  # The sentences before the last.
    sentence: str  # The last, which is empty if it has not begun.
    tokens: list[str]  # Its finished tokens.
    half: list[str]  # Those of its half-typed last word.

    def tokens_before(self, settings: Settings, count: int) -> list[str]:
        """At least the last `count` tokens of the ended sentences, with their end markers."""
        sentences = []
        for text in reversed(self.ended):
            if count <= 0:
                break
            sentences.append([*context_tokens(text, settings, opens=True), settings.end_token])
            count -= len(sentences[-1])
        return list(chain.from_iterable(reversed(sentences)))


def read_typed(model: Scorer, typed: str, partial: bool, *, whole: bool = False) -> Typed:
    """The `typed` text as the `model` reads it. With `partial`, any last word is half-typed.

    Unless the `whole` text is wanted, what lies too far back for the model may be left out.
    """
    typed = model.settings.rules.clean(typed)
    ended: list[str] = []
    if not whole and (near_end := _within_sight(typed, model)):
        sentence, tokens = near_end
    else:
        *ended, sentence = _cut_into_sentences(typed, model.settings)
        tokens = context_tokens(sentence, model.settings, opens=True)
    finished = len(tokens) - _unfinished(model, sentence, tokens, partial)
    half, rules = tokens[finished:], model.settings.rules
    if len(half) > 1 and not isinstance(rules, Subwords):
        half = [rules.fold("".join(half))]
    return Typed(ended, sentence, tokens[:finished], half)


def half_typed(model: Scorer, typed: str, partial: bool) -> str:
    """The half-typed last word as the `model` spells it, or else an empty string."""
    half = read_typed(model, typed, partial).half
    if isinstance(rules := model.settings.rules, Subwords):
        return b"".join(map(rules.model.surface, half)).decode(errors="replace").strip()
    return "".join(half)


def completed(model: Scorer, typed: str, completion: str, partial: bool) -> str:
    """The `typed` text once it has taken a `completion`, ready for the next word."""
    rules = model.settings.rules
    taken_back, added = insertion(completion, typed, half_typed(model, typed, partial), rules)
    text = typed[: len(typed) - taken_back] + added
    return text if rules.marks_spaces or rules.stands_alone(text[-1:]) else f"{text} "


def insertion(completion: str, typed: str, half: str, rules: Tokenizer) -> tuple[int, str]:
    """How many typed characters a `completion` takes back, and the text that it then adds.

    The `half`-typed word stays as it was `typed`, unless it held a slip. Its capitals are kept.
    """
    if not half:
        return _after_finished(completion, typed, rules)
    written = _as_written(half, typed, rules)
    if not completion.startswith(half):
        return len(written), with_capitals_of(written, completion, rules)
    rest = completion[len(half) :]
    if written != half and in_capitals(written):
        return 0, with_capitals_of(written, rest, rules)
    return 0, rest


def _after_finished(completion: str, typed: str, rules: Tokenizer) -> tuple[int, str]:
    """As `insertion`, where the `completion` starts a new token, which may need a space."""
    if rules.marks_spaces or not typed.strip() or not completion.strip():
        return 0, completion
    if rules.keeps_chunks:  # Only a space parts two tokens.
        return 0, completion if typed[-1].isspace() else f" {completion}"
    first = completion.split()[0]
    clings_left, clings_right = rules.clings(first if first[0].isalnum() else first[0])
    if typed[-1].isspace():
        # The space after a word that was just taken gives way to a comma or the like.
        gives_way = clings_left and not clings_right and re.search(r"\S $", typed[-2:])
        return (1 if gives_way else 0), completion
    opens = rules.clings(typed[-1]) == (False, True) or _OPENING_QUOTE.search(typed[-2:])
    is_joined = clings_left or opens or rules.stands_alone(typed[-1]) or first[0] in "\"'"
    return 0, completion if is_joined else f" {completion}"


def _within_sight(typed: str, model: Scorer) -> tuple[str, list[str]] | None:
    """The end of a text and its tokens, if that has all that the `model` sees, in one sentence.

    It saves finding the sentences, which takes longer than the rest of a keystroke.
    """
    # One chunk may be half-typed, and a tokenizer may spell the first as it opens a text.
    chunks = model.order + 1
    earlier, *last = typed.rsplit(None, chunks) or [""]
    if len(last) < chunks or model.settings.reads_whole_documents:
        return None
    end = typed[len(earlier) :]
    if "\n" in end or (model.settings.sentences != "lines" and _MAY_END_SENTENCE.search(end)):
        return None
    tokens = context_tokens(end, model.settings, opens=True)
    return (end, tokens) if len(tokens) >= chunks else None


def _cut_into_sentences(typed: str, settings: Settings) -> list[str]:
    """The sentences of a `typed` text. The last keeps any space after it, and may be empty.

    A text in which the user has put markers is left whole.
    """
    if settings.reads_whole_documents or any(marker in typed for marker in settings.markers):
        return [typed]
    by_line = settings.sentences == "lines"
    if not ("\n" in typed if by_line else _MAY_END_SENTENCE.search(typed)):
        return [typed]
    next_word = _NEXT_WORD if typed[-1].isspace() or typed[-1] in _WIDE_STOPS else ""
    paragraph_break = r"\n[^\S\n]*\n" if settings.sentences == "prose" else r"\n"
    parts = re.split(paragraph_break, typed + next_word)
    parts = [part.replace("\n", " ").strip(settings.rules.separators) for part in parts]
    parts = [part for part in parts if part]
    if not by_line:
        from ngramdb.text.segmenter import segment

        gaps = ["", *["\n\n"] * (len(parts) - 1)]
        parts = segment(strings(parts), strings(gaps), settings)[0].to_pylist()
    return [*parts[:-1], parts[-1].removesuffix(next_word)]


def _unfinished(model: Scorer, sentence: str, tokens: list[str], partial: bool) -> int:
    """How many of a `sentence`'s last `tokens` are a half-typed word."""
    settings, rules = model.settings, model.settings.rules
    if not tokens or sentence[-1].isspace():
        return 0
    if isinstance(rules, Subwords):
        from ngramdb.models.decoding.whole_words import unfinished_pieces

        return unfinished_pieces(model, rules, tokens, partial)
    if rules.marks_spaces:
        return 0
    if pieces := rules.unfinished(sentence, tokens):
        return pieces
    last = tokens[-1]
    is_word = rules.keeps_chunks or any(map(str.isalnum, last))
    if not is_word or last in settings.markers or rules.stands_alone(last):
        return 0
    # A tokenizer may drop what follows the last token, such as the stop of "Mr.".
    if sentence.endswith(".") != last.endswith(".") or _typed_length(last, sentence, rules) is None:
        return 0
    return 1 if partial or model.ids([last])[1][0] else 0


def _as_written(half: str, typed: str, rules: Tokenizer) -> str:
    """The end of the `typed` text that the model spells as `half`."""
    return typed[-(_typed_length(half, typed, rules) or len(half)) :]


def _typed_length(token: str, typed: str, rules: Tokenizer) -> int | None:
    """How many of the last `typed` characters spell a `token`, or None if none do."""
    if rules.fold(typed[-len(token) :]) == token:
        return len(token)
    if typed.isascii():
        return None
    least, most = max(len(token) - _MOST_DIFFERENCE, 1), len(token) + _MOST_DIFFERENCE
    for length in range(least, min(most, len(typed)) + 1):
        if rules.fold(rules.clean(typed[-length:])) == token:
            return length
    return None
