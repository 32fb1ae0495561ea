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
from ngramdb.models.typed_text import Typed, read_typed
from ngramdb.text.ids import END
from ngramdb.text.tokenizers.subwords import Subwords

_LEAST_BEAM, _MOST_BEAM = 8, 200
_MOST_WORDS = 50
COMPLETIONS = pa.schema([("completion", pa.string()), ("probability", pa.float64())])


class Suggestion(NamedTuple):
    """A way to go on. It begins with the whole of any half-typed word."""

    completion: str
    probability: float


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
    typed = read_typed(model, options.typed, options.partial, whole=cache is not None)
    tokens, half = typed.tokens, typed.half
    if settings.marked and tokens[:1] != [settings.start_token]:
        tokens = [settings.start_token, *tokens]
    ended = typed.tokens_before(settings, cache.reach) if cache else []
    document = [*earlier, *ended, *tokens]
    model = adapted(model, cache, document)
    context = history(model, document)
    width = min(max(limit or _MOST_BEAM, _LEAST_BEAM), _MOST_BEAM)

    if isinstance(rules, Subwords):
        found = _in_pieces(model, rules, context, typed, options.words, width)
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


def _first_words(
    model: Scorer, context: list[int], half: str, typos: int, limit: int | None
) -> list[Likely]:
    """The likeliest words that the `half`-typed one can be the start of."""
    rules = model.settings.rules
    found = likeliest(model, context, limit, rules.forms(half) if half else [""])
    if not found and half != rules.lower(half):  # A model that keeps case may have only lower case.
        return _first_words(model, context, rules.lower(half), typos, limit)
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
    model: Scorer, rules: Subwords, context: list[int], typed: Typed, words: int, width: int
) -> list[Suggestion]:
    """Suggestions of whole words. Each has a space before it only if that is still to be typed."""
    from ngramdb.models.decoding.whole_words import whole_words

    # A typed space is part of the piece that follows it.
    has_begun = bool(typed.sentence.strip())
    has_space = has_begun and typed.sentence[-1].isspace() and typed.sentence[-1] not in "\n\t"
    start = b" " if has_space else b"".join(map(rules.model.surface, typed.half))
    needs_space = has_begun and not start
    found: dict[str, float] = {}
    for text, chance in whole_words(model, rules, context, start, words, width).items():
        shown = text if needs_space else text.removeprefix(" ")
        found[shown] = found.get(shown, 0) + chance
    return [Suggestion(*each) for each in found.items()]
