"""A rate and its 95% interval, which allows for words that come in bursts.

Take m documents with n_i tokens and k_i hits, N = Σn_i and p = Σk_i / N. Independent tokens
would give p the variance p(1 - p) / N. The documents themselves show the variance
m / (m - 1) · Σ(k_i - p·n_i)² / N². The design effect is the second over the first, and at least 1.
The bounds are Wilson's, for p and N divided by the design effect.

A smoothed rate is the mean of w groups' rates. That is the same estimate over all their documents,
with each one's k_i and n_i divided by w and by its own group's size. So one formula serves both.
"""

_Z = "1.959963984540054::DOUBLE"  # 95% of a normal distribution is within so many deviations.


def rates_with_bounds(groups: str, size: str, window: str) -> str:
    """A query for the `cell`, `rate`, `low` and `high` of each row of the relation `groups`.

    Args:
        groups: Has a row for each group of documents, with its key `cell`, its number of
            `documents`, and these sums over them: `count`, `count_squared`, and for the `size`
            `tokens`, the columns `tokens`, `tokens_squared` and `count_times_tokens`.
        size: The column that `count` is divided by. A group in which it is 0 is left out.
        window: SQL for the rows whose rates are averaged with a row's own.

    Returns:
        SQL. A rate is NULL if nothing is left to average. Its bounds are NULL if it is above 1.
    """
    return f"""WITH sized AS (
        SELECT *, nullif({size}, 0)::DOUBLE AS n FROM {groups}
        ),
        averaged AS (
        SELECT cell,
        count(n) OVER near AS w,
        sum(documents) FILTER (n IS NOT NULL) OVER near AS m,
        avg(count / n) OVER near AS p,
        sum(1 / n) OVER near AS inverse_sizes,
        sum(count_squared / (n * n)) OVER near AS kk,
        sum(count_times_{size} / (n * n)) OVER near AS kn,
        sum({size}_squared / (n * n)) OVER near AS nn
        FROM sized
        WINDOW near AS ({window})
        ),
        effects AS (
        SELECT cell, p,
        w * w / inverse_sizes AS independent_size,
        m / nullif(m - 1, 0) * (kk - 2 * p * kn + p * p * nn) / (w * w) AS variance,
        -- `greatest` passes over NULL, so an effect that is undefined is 1.
        greatest(1, variance * independent_size / nullif(p * (1 - p), 0)) AS design_effect
        FROM averaged
        ),
        wilson AS (
        SELECT cell, p,
        CASE WHEN p <= 1 THEN {_Z} * {_Z} * design_effect / independent_size END AS pull,
        p + pull / 2 + sqrt(pull * p * (1 - p) + pull * pull / 4) AS upper_sum
        FROM effects
        )
        -- The lower root is found from the roots' product, so that it is exactly 0 where p is.
        SELECT cell, p AS rate,
        CASE WHEN p <= 1 THEN least(p * p / upper_sum, p) END AS low,
        CASE WHEN p = 1 THEN 1 ELSE upper_sum / (1 + pull) END AS high
        FROM wilson"""
