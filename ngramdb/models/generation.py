"""Sample texts from a model. All the texts advance together, a token a round."""

import math
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from ngramdb.errors import OptionError, check_whole
from ngramdb.models.exact_sampler import ExactSampler
from ngramdb.models.live.level_sampler import LevelSampler
from ngramdb.models.live.mixture import Mixture
from ngramdb.models.prediction import history
from ngramdb.runtime.arrays import strings
from ngramdb.runtime.calls import report
from ngramdb.store.layout import END
from ngramdb.text.queries import context_tokens

_MOST_TEXTS, _MOST_TOKENS = 10_000_000, 1_000_000
_TEXTS_AT_ONCE, _TOKENS_AT_ONCE = 5000, 10_000_000


def generate(
    model: Mixture,
    count: int,
    prompt: str,
    seed: int | None,
    temperature: float,
    top_k: int | None,
    max_tokens: int,
) -> Iterator[pa.Table]:
    check_whole("`count`", count, 1, _MOST_TEXTS)
    check_whole("`max_tokens`", max_tokens, 1, _MOST_TOKENS)
    check_whole("`seed`", seed or 0, 0, 2**64)
    if top_k is not None:
        check_whole("`top_k`", top_k, 1)
    if not 0 < temperature < math.inf:
        raise OptionError(f"`temperature` must be a number above 0, not {temperature}.")

    settings, random = model.settings, np.random.default_rng(seed)
    typed = context_tokens(prompt, settings, opens=True)
    typed = typed[typed[:1] == [settings.start_token] :]
    first = tuple(history(model, [settings.start_token] * settings.marked + typed))
    exact = ExactSampler(model, temperature, top_k, random)
    sampler = LevelSampler(model, exact, random) if temperature == 1 and not top_k else exact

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
