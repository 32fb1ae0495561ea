"""What a keyboard would offer for a sentence that is being typed."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ngramdb.commands.modelling import Complete
from ngramdb.errors import OptionError, check_whole
from ngramdb.models.cache.formula import Cache
from ngramdb.models.cache.typed import adapted
from ngramdb.models.decoding.growing import Offers, Run, likeliest_runs
from ngramdb.models.prediction import Likely, history, likeliest
from ngramdb.models.scorer import Scorer
from ngramdb.text.ids import END
from ngramdb.text.queries import context_tokens
from ngramdb.text.tokenizers.subwords import Subwords
from ngramdb.text.tokenizers.tokenizer import Tokenizer

_LEAST_BEAM, _MOST_BEAM = 8, 200
_MOST_WORDS = 50
COMPLETIONS = pa.schema([("completion", pa.string()), ("probability", pa.float64())])


class Suggestion(NamedTuple):
    """A way to go on. It begins with the whole of any half-typed word."""

    completion: str
    probability: float


def split_typed(model: Scorer, typed: str, partial: bool) -> tuple[list[str], str]:
    """The finished tokens, and the half-typed last word if there is one."""
    tokens, half = _split(model, typed, partial)
    if isinstance(rules := model.settings.rules, Subwords):
        return tokens, _text_of(half, rules).decode(errors="replace").strip()
    return tokens, "".join(half)


def insertion(completion: str, typed: str, half: str, rules: Tokenizer) -> tuple[int, str]:
    """How many typed characters a `completion` takes back, and the text that it then adds.

    The `half`-typed word stays as it was `typed`, capitals and all, unless it held a slip.
    """
    if not completion.startswith(half):
        is_capital = typed[-len(half) :][:1].isupper()
        return len(half), completion[:1].upper() + completion[1:] if is_capital else completion
    is_apart = not half and not typed[-1:].isspace() and typed != "" and completion[:1].isalnum()
    rest = completion[len(half) :]
    return 0, f" {rest}" if is_apart and not rules.marks_spaces else rest


def completed(model: Scorer, typed: str, completion: str, partial: bool) -> str:
    """The `typed` text once it has taken a `completion`, ready for the next word."""
    rules = model.settings.rules
    taken_back, added = insertion(completion, typed, split_typed(model, typed, partial)[1], rules)
    text = typed[: len(typed) - taken_back] + added
    return text if rules.marks_spaces else f"{text} "


def complete(model: Scorer, options: Complete, cache: Cache | None) -> pa.Table:
    """The `suggestions`, as a table."""
    found = suggestions(model, options, cache)
    columns = [[each.completion for each in found], [each.probability for each in found]]
    return pa.table(columns, schema=COMPLETIONS)


def suggestions(
    model: Scorer, options: Complete, cache: Cache | None = None, earlier: Sequence[str] = ()
) -> list[Suggestion]:
    """The likeliest ways to go on with what is typed, from the likeliest.

    The document of any `cache` is the `earlier` tokens, and then the finished ones that are typed.
    """
    _check(model, options)
    settings, limit = model.settings, options.limit or None
    rules = settings.rules
    tokens, half = _split(model, options.typed, options.partial)
    if settings.marked and tokens[:1] != [settings.start_token]:
        tokens = [settings.start_token, *tokens]
    document = [*earlier, *tokens]
    model = adapted(model, cache, document)
    context = history(model, document)
    width = min(max(limit or _MOST_BEAM, _LEAST_BEAM), _MOST_BEAM)

    if isinstance(rules, Subwords):
        found = _in_pieces(model, rules, context, half, options, width)
    elif options.words == 1:
        first = _first_words(model, context, "".join(half), options.typos, limit)
        found = [
            Suggestion(rules.continuation(tokens, [word]) if rules.marks_spaces else word, chance)
            for _, word, chance in first
        ]
    else:
        first = _first_words(model, context, "".join(half), options.typos, width)
        found = [
            Suggestion(rules.continuation(tokens, model.words_for(np.array(run)).to_pylist()), p)
            for run, p in _runs(model, context, first, options.words, width).items()
        ]
    return sorted(found, key=lambda each: (-each.probability, each.completion))[:limit]


def _check(model: Scorer, options: Complete) -> None:
    check_whole("`words`", options.words, 1, _MOST_WORDS)
    check_whole("`limit`", options.limit or 0, 0)
    check_whole("`typos`", options.typos, 0, 1)
    if options.words > 1:
        check_whole("with `words` above 1, `limit`", options.limit or 0, 0, _MOST_BEAM)
    if options.typos and model.settings.rules.marks_spaces:
        raise OptionError(
            f"`typos` needs a model of whole words, not {model.settings.spell('tokenizer')}."
        )


def _split(model: Scorer, typed: str, partial: bool) -> tuple[list[str], list[str]]:
    """The finished tokens, and those of the half-typed last word."""
    settings, rules = model.settings, model.settings.rules
    typed = rules.clean(typed)
    tokens = context_tokens(typed, settings, opens=True)
    if not tokens or typed[-1].isspace():
        return tokens, []
    if isinstance(rules, Subwords):
        from ngramdb.models.decoding.whole_words import unfinished_pieces

        finished = len(tokens) - unfinished_pieces(model, rules, tokens, partial)
        return tokens[:finished], tokens[finished:]
    if rules.marks_spaces:
        return tokens, []
    if pieces := rules.unfinished(typed, tokens):
        return tokens[:-pieces], [rules.fold("".join(tokens[-pieces:]))]
    last = tokens[-1]
    ends_text = rules.fold(typed[-len(last) :]) == last
    is_word = rules.keeps_chunks or any(map(str.isalnum, last))
    if not (ends_text and is_word) or last in settings.markers:
        return tokens, []
    if partial or model.ids([last])[1][0]:
        return tokens[:-1], [last]
    return tokens, []


def _first_words(
    model: Scorer, context: list[int], half: str, typos: int, limit: int | None
) -> list[Likely]:
    """The likeliest words that the `half`-typed one can be the start of."""
    found = likeliest(model, context, limit, model.settings.rules.forms(half) if half else [""])
    if not (typos and half):
        return found
    from ngramdb.models.decoding.slipped_prefixes import slipped_prefixes

    best = {each.id: each for each in found}
    for chance, prefixes in slipped_prefixes(half, model.sorted_words):
        for each in likeliest(model, context, limit, prefixes):
            best.setdefault(each.id, each._replace(probability=each.probability * chance))
    return sorted(best.values(), key=lambda each: (-each.probability, each.word))[:limit]


def _runs(
    model: Scorer, context: list[int], first: list[Likely], words: int, width: int
) -> dict[Run, float]:
    """Runs of so many `words`, and shorter ones that end the sentence, after the `first` ones."""

    def offers(found: list[Likely], stopping: float) -> Offers:
        ids = np.array([each.id for each in found], np.int32)
        return Offers(ids, np.array([each.probability for each in found]), stopping)

    @cache
    def offers_after(*before: int) -> Offers:
        found = likeliest(model, list(before), width)
        if model.settings.marked:
            return offers(found, model.probability(END, before))
        return offers(found, 0 if found else 1)

    def offers_for(before: list[int], run: Run) -> Offers:
        if not run:
            return offers(first, 0)
        return Offers.only_stopping(1) if len(run) == words else offers_after(*before)

    return likeliest_runs(context, model.order, offers_for, width, width)


def _in_pieces(
    model: Scorer,
    rules: Subwords,
    context: list[int],
    half: list[str],
    options: Complete,
    width: int,
) -> list[Suggestion]:
    """Suggestions of whole words. Each has a space before it only if that is still to be typed."""
    from ngramdb.models.decoding.whole_words import whole_words

    # A typed space is part of the piece that follows it.
    has_space = options.typed.endswith(" ") and bool(options.typed.strip())
    typed = b" " if has_space else _text_of(half, rules)
    needs_space = not typed and bool(options.typed.strip())
    found: dict[str, float] = {}
    for text, chance in whole_words(model, rules, context, typed, options.words, width).items():
        shown = text if needs_space else text.removeprefix(" ")
        found[shown] = found.get(shown, 0) + chance
    return [Suggestion(*each) for each in found.items()]


def _text_of(pieces: list[str], rules: Subwords) -> bytes:
    return b"".join(map(rules.model.surface, pieces))
