"""The one rule for freezing: do it once a live model's queries would cost more.

Costs are in units of the time that it takes to freeze one n-gram. They are estimated, not timed, so
that a command gives the same digits on every run.
"""

# The least that a live model costs a pipeline, since it has only one thread there.
PIPELINE_COST = 2_300_000

ORDER_COST = 60_000  # What freezing takes for each order, beyond its n-grams.
_A_QUERY = 20_000
_A_WINDOW = 2
_A_WINDOW_AMONG_FEW = 6000
_A_SCANNED_ROW = 0.04
_A_PIPED_BYTE = 1


def is_due(live_cost: float, ngrams: int, order: int) -> bool:
    """Whether to freeze a model of that size, whose queries have cost or will cost `live_cost`."""
    return live_cost > ngrams + order * ORDER_COST


def cost_of_few(windows: int) -> float:
    """What a live model takes to score a few tokens, context by context."""
    return _A_QUERY + windows * _A_WINDOW_AMONG_FEW


def cost_of_batch(windows: int, ngrams: int, order: int) -> float:
    """What a live model takes to score a batch of tokens, in one scan of its counts."""
    return order * _A_QUERY + windows * _A_WINDOW + ngrams * _A_SCANNED_ROW


def cost_of_pipeline(input_bytes: int) -> float:
    """What a live model takes to annotate or filter that much."""
    return max(PIPELINE_COST, input_bytes * _A_PIPED_BYTE)
