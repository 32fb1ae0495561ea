"""What a keyboard would offer for a sentence that is being typed."""

from functools import cache

import pyarrow as pa

from ngramdb.commands.modelling import Complete
from ngramdb.errors import check_whole
from ngramdb.models.prediction import history, likeliest
from ngramdb.models.scorer import Scorer
from ngramdb.runtime.calls import report
from ngramdb.text.queries import context_tokens
from ngramdb.text.tokenizers.tokenizer import Tokenizer

_LEAST_BEAM, _MOST_BEAM = 8, 200
COMPLETIONS = pa.schema([("completion", pa.string()), ("probability", pa.float64())])


def split_typed(model: Scorer, typed: str, partial: bool) -> tuple[list[str], str]:
    """The finished tokens, and the half-typed last word if there is one."""
    settings, rules = model.settings, model.settings.rules
    typed = rules.clean(typed)
    tokens = context_tokens(typed, settings, opens=True)
    if not tokens or typed[-1].isspace() or rules.marks_spaces:
        return tokens, ""
    if pieces := rules.unfinished(typed, tokens):
        return tokens[:-pieces], rules.fold("".join(tokens[-pieces:]))
    last = tokens[-1]
    ends_text = rules.fold(typed[-len(last) :]) == last
    is_word = rules.keeps_chunks or any(map(str.isalnum, last))
    if not (ends_text and is_word) or last in settings.markers:
        return tokens, ""
    if partial or model.ids([last])[1][0]:
        return tokens[:-1], last
    return tokens, ""


def rest_of(completion: str, typed: str, half: str, rules: Tokenizer) -> str:
    """What is left to type. The half-typed word stays as it was typed, capitals and all."""
    is_apart = not half and typed.strip() == typed != "" and completion[:1].isalnum()
    rest = completion[len(half) :]
    return f" {rest}" if is_apart and not rules.marks_spaces else rest


def completed(model: Scorer, typed: str, completion: str, partial: bool) -> str:
    """The `typed` text once it has taken a `completion`, ready for the next word."""
    rules = model.settings.rules
    rest = rest_of(completion, typed, split_typed(model, typed, partial)[1], rules)
    return typed + rest if rules.marks_spaces else f"{typed}{rest} "


def complete(model: Scorer, options: Complete) -> pa.Table:
    """The likeliest continuations of `words` words, by beam search."""
    words, limit = options.words, options.limit
    check_whole("`words`", words, 1, 50)
    check_whole("`limit`", limit or 0, 0)
    if words > 1:
        check_whole("with `words` above 1, `limit`", limit or 0, 0, _MOST_BEAM)
    tokens, prefix = split_typed(model, options.typed, options.partial)
    if model.settings.marked and tokens[:1] != [model.settings.start_token]:
        tokens = [model.settings.start_token, *tokens]

    width = limit if words == 1 else min(max(limit or _MOST_BEAM, _LEAST_BEAM), _MOST_BEAM)
    beam: list[tuple[float, list[str], list[int]]] = [(1.0, [], history(model, tokens))]

    @cache
    def following(prefix: str, *context: int) -> list[tuple[int, str, float]]:
        found = likeliest(model, list(context), width, prefix, words_only=True)
        return list(zip(*found.to_pydict().values(), strict=True))

    for done in range(words):
        report("Completing", done / words)
        grown = []
        for so_far, spelled, context in beam:
            found = following(prefix, *context)
            for id, word, probability in found:
                after = [id, *context][: model.order - 1]
                grown.append((so_far * probability, [*spelled, word], after))
            if spelled and not found:  # Nothing but the sentence's end can follow.
                grown.append((so_far, spelled, context))
        beam = sorted(grown, key=lambda each: (-each[0], each[1]))[: width or None]
        prefix = ""
    rules = model.settings.rules
    rows = [
        {"completion": rules.continuation(tokens, spelled), "probability": probability}
        for probability, spelled, _ in beam[: limit or None]
    ]
    return pa.Table.from_pylist(rows, COMPLETIONS)
