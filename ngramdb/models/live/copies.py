"""A live part freezes itself once its queries have cost, or soon will, about what that would.

The copy is in double precision, and is cached with the part, so it goes when the store changes.
"""

import numpy as np

from ngramdb.kernels.walk import Walker
from ngramdb.models import when_to_freeze
from ngramdb.models.frozen.walking import FrozenPart, walker_of
from ngramdb.models.frozen.workspace import Workspace
from ngramdb.models.live.backoff_form import fits_in_memory, form_of, size_of
from ngramdb.models.live.part import Part
from ngramdb.store.connection.session import Session


def frozen_copy(session: Session, part: Part, windows: int, are_few: bool) -> Walker | None:
    """The copy, if there is one now that so many more windows are to be scored."""
    kept = part.kept
    if kept.copy is None and part.order > 1:
        size = size_of(session, part)
        a_batch = when_to_freeze.cost_of_batch(windows, size, part.order)
        kept.spent += when_to_freeze.cost_of_few(windows) if are_few else a_batch
        cost = kept.spent + session.batches_ahead * a_batch
        is_due = when_to_freeze.is_due(cost, size, part.order)
        # Other threads go on with queries meanwhile.
        if is_due and fits_in_memory(session, size) and kept.freezing.acquire(False):
            try:
                space = Workspace(None, session.memory, session.threads)
                if kept.copy is None:
                    tables = form_of(session, part, space).tables(np.float64)
                    ids = len(tables.unigrams.log10)
                    kept.copy = walker_of([FrozenPart(tables)], ids, part.entry.settings.marked)
            finally:
                kept.freezing.release()
    return kept.copy
