"""What a keyboard would offer for a sentence that is being typed."""

import re

import pyarrow as pa

from ngramdb.errors import check_whole
from ngramdb.inference.language_model import LanguageModel
from ngramdb.inference.prediction import history, likeliest
from ngramdb.store.layout import ABSENT
from ngramdb.store.vocabulary import look_up_few
from ngramdb.text.joining import join_tokens
from ngramdb.text.queries import clean_text
from ngramdb.text.tokenizers import fold_word

_LEAST_BEAM, _MOST_BEAM = 8, 200
_SCHEMA = pa.schema([("completion", pa.string()), ("probability", pa.float64())])


def split_typed(model: LanguageModel, typed: str, partial: bool) -> tuple[list[str], str]:
    """The finished tokens, and the half-typed last word if there is one."""
    settings, typed = model.settings, clean_text(typed)
    tokens = model.tokens(typed)
    if not tokens or typed[-1].isspace() or settings.tokenizer == "chars":
        return tokens, ""
    if settings.tokenizer == "words" and re.search(r"\w['’-]$", typed):
        return tokens[:-2], tokens[-2] + tokens[-1].replace("’", "'")  # `don'` is on its way.
    last = tokens[-1]
    ends_text = fold_word(typed[-len(last) :], settings) == last
    is_word = settings.tokenizer == "whitespace" or any(map(str.isalnum, last))
    if not (ends_text and is_word) or last in settings.markers:
        return tokens, ""
    if partial or look_up_few(model.store, model.vocabulary, [last])[0] == ABSENT:
        return tokens[:-1], last
    return tokens, ""


def complete(
    model: LanguageModel, typed: str, words: int, limit: int | None, partial: bool
) -> pa.Table:
    """The likeliest continuations of `words` words, by beam search."""
    check_whole("--words", words, 1, 50)
    check_whole("--limit", limit or 0, 0)
    tokens, prefix = split_typed(model, typed, partial)
    if model.settings.marked and tokens[:1] != [model.settings.start_token]:
        tokens = [model.settings.start_token, *tokens]

    width = limit if words == 1 else min(max(limit or _MOST_BEAM, _LEAST_BEAM), _MOST_BEAM)
    beam: list[tuple[float, list[str], list[int]]] = [(1.0, [], history(model, tokens))]
    for _ in range(words):
        grown = []
        for so_far, spelled, context in beam:
            found = likeliest(model, context, width, prefix, words_only=True)
            for id, word, probability in found:
                after = [id, *context][: model.order - 1]
                grown.append((so_far * probability, [*spelled, word], after))
            if spelled and not found:  # Nothing but the sentence's end can follow.
                grown.append((so_far, spelled, context))
        beam = sorted(grown, key=lambda each: (-each[0], each[1]))[: width or None]
        prefix = ""
    rows = [
        {"completion": join_tokens(spelled, model.settings), "probability": probability}
        for probability, spelled, _ in beam[: limit or None]
    ]
    return pa.Table.from_pylist(rows, _SCHEMA)
