"""A live model's entropy after each context, in SQL."""

import numpy as np
import pyarrow as pa

from ngramdb.models.live.methods.method import Level
from ngramdb.models.live.part import Part
from ngramdb.models.live.scopes import ContextsOf
from ngramdb.runtime.arrays import Floats, Ints
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import ABSENT, NONE, columns, context, key
from ngramdb.store.sql import Steps, exact_sum, with_steps


def by_followers(session: Session, part: Part, contexts: Ints) -> Floats:
    """Each context's total probability and entropy, from the words that were seen after it.

    An unseen word has a·P(w | h′) + b, where a or b is 0. Summed over all words, that follows from
    the level below; the seen words then exchange that share for their own.
    """
    steps = part.steps(part.unigram_table(session), ContextsOf("asked"))
    unnamed = f"{part.levels[0].size} - {part.entry.vocabulary_size}"
    weight = f"if(w0 = {ABSENT}, {unnamed}, 1)"
    steps["words_1"] = f"SELECT w0, probability_1 FROM {part.unigram_table(session)}"
    steps["asked_1"] = f"""FROM asked, (
        SELECT {exact_sum(f"{weight} * probability_1")} AS mass_1,
        {exact_sum(f"{weight} * {_bits('probability_1')}")} AS bits_1
        FROM words_1
        )"""
    for level in part.levels[1:]:
        steps |= _level(part, level)
    asked = dict(zip(context(contexts.shape[1] + 1), contexts.T, strict=True))
    select = f"SELECT mass_{part.order}, bits_{part.order} FROM asked_{part.order} ORDER BY place"
    table = pa.table(asked | {"place": np.arange(len(contexts))})
    return np.column_stack(session.arrays(with_steps(steps, select), asked=table))


def _level(part: Part, level: Level) -> Steps:
    n, method, names = level.n, part.method, columns(context(level.n))
    seen = method.step(level)._replace(term=level["term"])

    def if_unseen(lower: str) -> str:
        return method.fold(lower, [seen._replace(term="NULL::DOUBLE")])

    own, mass, bits, size = f"probability_{n}", f"mass_{n - 1}", f"bits_{n - 1}", level.size
    return {
        f"words_{n}": f"""SELECT {columns(key(n))},
            {method.fold(f"probability_{n - 1}", [seen])} AS {own},
            {if_unseen(f"probability_{n - 1}")} AS unseen
            FROM terms_{n}
            JOIN contexts_{n} USING ({names})
            JOIN words_{n - 1} USING ({columns(key(n - 1))})""",
        f"gains_{n}": f"""SELECT {names}, {exact_sum(f"{own} - unseen")} AS more_mass,
            {exact_sum(f"{_bits(own)} - {_bits('unseen')}")} AS more_bits
            FROM words_{n}
            GROUP BY ALL""",
        f"asked_{n}": f"""SELECT * EXCLUDE (a, b, more_mass, more_bits),
            if(w{n - 1} = {NONE}, {mass}, a * {mass} + {size} * b + more_mass) AS mass_{n},
            if(w{n - 1} = {NONE}, {bits},
            a * {bits} + {mass} * {_bits("a")} + {size} * {_bits("b")} + more_bits) AS bits_{n}
            FROM (
            SELECT asked_{n - 1}.*, {if_unseen("0e0")} AS b, {if_unseen("1e0")} - b AS a,
            coalesce(more_mass, 0) AS more_mass, coalesce(more_bits, 0) AS more_bits
            FROM asked_{n - 1}
            LEFT JOIN contexts_{n} USING ({names})
            LEFT JOIN gains_{n} USING ({names})
            )""",
    }


def _bits(probability: str) -> str:
    return f"if({probability} > 0, -{probability} * log2({probability}), 0)"
