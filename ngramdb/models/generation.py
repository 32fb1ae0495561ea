"""Sample texts from a model. All the texts advance together, a token a round."""

import math
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from ngramdb.commands.modelling import Generate
from ngramdb.errors import OptionError, check_whole
from ngramdb.models.exact_sampler import ExactSampler
from ngramdb.models.prediction import history
from ngramdb.models.scorer import Scorer
from ngramdb.runtime.arrays import strings
from ngramdb.runtime.calls import report
from ngramdb.text.ids import END
from ngramdb.text.queries import context_tokens

_MOST_TEXTS, _MOST_TOKENS = 10_000_000, 1_000_000
_TEXTS_AT_ONCE, _TOKENS_AT_ONCE = 5000, 10_000_000


def generate(model: Scorer, options: Generate) -> Iterator[pa.Table]:
    """The sampled texts, in the column `text`, a bounded number at a time."""
    count, max_tokens, seed = options.count, options.max_tokens, options.seed
    temperature, top_k = options.temperature, options.top_k
    check_whole("`count`", count, 1, _MOST_TEXTS)
    check_whole("`max_tokens`", max_tokens, 1, _MOST_TOKENS)
    check_whole("`seed`", seed or 0, 0, 2**64)
    if top_k is not None:
        check_whole("`top_k`", top_k, 1)
    if not 0 < temperature < math.inf:
        raise OptionError(f"`temperature` must be a number above 0, not {temperature}.")

    settings, random = model.settings, np.random.default_rng(seed)
    typed = context_tokens(options.prompt, settings, opens=True)
    if typed[:1] == [settings.start_token]:
        typed = typed[1:]
    first = tuple(history(model, [settings.start_token, *typed] if settings.marked else typed))
    exact = ExactSampler(model, temperature, top_k, random)
    sampler = model.quick_sampler(exact, random) if temperature == 1 and not top_k else exact

    step = min(_TEXTS_AT_ONCE, _TOKENS_AT_ONCE // max_tokens)
    for done in range(0, count, step):
        texts: list[list[int]] = [[] for _ in range(min(count - done, step))]
        going = [(text, first) for text in texts]
        for _ in range(max_tokens):
            report("Generating", (done + len(texts) - len(going)) / count)
            drawn = sampler.draw([context for _, context in going])
            before, going = going, []
            for (text, context), word in zip(before, drawn, strict=True):
                if word != END:
                    text.append(word)
                    going.append((text, (word, *context)[: model.order - 1]))
            if not going:
                break
        words = model.words.take(pa.array([id for text in texts for id in text], pa.int32()))
        spelled = iter(words.to_pylist())
        joined = [settings.rules.join(typed + [next(spelled) for _ in text]) for text in texts]
        yield pa.table({"text": strings(joined)})
