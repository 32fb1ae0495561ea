"""Which tagger a corpus remembers, when text is added to it or it is made from others."""

import logging

from ngramdb.commands.groups import StrPath
from ngramdb.errors import OptionError
from ngramdb.store.catalogue import Entry

log = logging.getLogger("ngramdb")


def tagger_for_ingest(entry: Entry | None, given: StrPath | None) -> str | None:
    """The tagger of a new corpus, or that of the `entry`, which any that is `given` must be."""
    if given is None:
        return entry.tagger if entry else None
    from ngramdb.ingest.tagging.names import name_to_store, require_loadable

    name = name_to_store(given)
    require_loadable(name)
    if entry is None or entry.tagger == name:
        return name
    if entry.tagger:
        raise other_tagger(entry, name)
    raise OptionError(
        f"corpus '{entry.name}' has no `tagger` yet. Tag the text that it has, and what you add "
        f"is tagged too.\nRun: `tag({entry.name!r}, tagger={name!r})`"
    )


def other_tagger(entry: Entry, name: str) -> OptionError:
    """The error for giving the tagger `name` to a corpus that remembers another."""
    return OptionError(
        f"corpus '{entry.name}' has another `tagger`, '{entry.tagger}'. To drop all its labels and "
        f"tag it afresh, run: `tag({entry.name!r}, tagger={name!r}, replace=True)`"
    )


def inherited_tagger(parents: list[Entry]) -> str | None:
    """The tagger that all the `parents` share. A corpus that counts a layer has none."""
    names = {None if parent.layer else parent.tagger for parent in parents}
    if len(names) == 1:
        return names.pop()
    log.warning(
        "The corpora do not share a tagger, so the new one keeps their labels but will not tag "
        "added text. `tag()` gives it a tagger."
    )
    return None
