"""A live part freezes itself once its queries have cost, or soon will, about what that would.

The copy is in double precision, and is cached with the part, so it goes when the store changes.
Costs are estimated, not timed, so that a command gives the same digits on every run.
"""

import numpy as np

from ngramdb.models.frozen.tables import Tables
from ngramdb.models.frozen.workspace import Workspace
from ngramdb.models.live.backoff_form import fits_in_memory, form_of, size_of
from ngramdb.models.live.part import Part
from ngramdb.store.connection.session import Session

# In units of the time that it takes to freeze one n-gram.
_AN_ORDER, _A_QUERY, _A_WINDOW, _A_WINDOW_AMONG_FEW, _A_SCANNED_ROW = 60_000, 20_000, 2, 6000, 0.04


def frozen_copy(session: Session, part: Part, windows: int, are_few: bool) -> Tables | None:
    """The copy, if there is one now that so many more windows are to be scored."""
    kept = part.kept
    if kept.tables is None and part.order > 1:
        size = size_of(session, part)
        in_bulk = part.order * _A_QUERY + windows * _A_WINDOW + size * _A_SCANNED_ROW
        kept.spent += _A_QUERY + windows * _A_WINDOW_AMONG_FEW if are_few else in_bulk
        is_due = kept.spent + session.batches_ahead * in_bulk > size + part.order * _AN_ORDER
        # Other threads go on with queries meanwhile.
        if is_due and fits_in_memory(session, size) and kept.freezing.acquire(False):
            try:
                space = Workspace(None, session.memory, session.threads)
                kept.tables = kept.tables or form_of(session, part, space).tables(np.float64)
            finally:
                kept.freezing.release()
    return kept.tables
