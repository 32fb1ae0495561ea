"""The written text around some of the rows of the table `hits`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.runtime.arrays import Ints, as_numpy, strings
from ngramdb.search.matching import Hits
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.pages import WORD, Page
from ngramdb.store.stored_text import as_written, tokens_of
from ngramdb.store.tables import SENTENCES
from ngramdb.text.places import Places, chunk_places, token_places
from ngramdb.text.tokenizers.tokenizer import Tokenizer
from ngramdb.text.tokens import Tokens

_NEIGHBOURS = 3  # How many sentences on each side may fill the width.
_LAYOUT = r"[\s\v\x85\pZ]+"  # Line breaks and indentation, which a line shows as one space.
_MOST_SHRINKING = 4  # So many times the width is read, to fill it once those are gone.


@dataclass(frozen=True)
class Contexts:
    """Some hits, with the text of their sentences. The arrays are of places in that text."""

    hits: Hits  # In a page of just the sentences that were fetched.
    places: Places  # Where each of that page's tokens was written.
    start: Ints  # Each hit's first character.
    end: Ints
    least: Ints  # How far back its context may go.
    most: Ints  # How far on.
    has_layout: bool  # Whether the text still has its line breaks and indentation.

    @classmethod
    def fetch(
        cls, session: Session, entry: Entry, first: int, stop: int, width: int
    ) -> Callable[[], "Contexts"]:
        """Fetch the hits numbered from `first` up to `stop`, with `width` characters each side.

        The queries run now. The rest is left to a function, which any thread may call.
        """
        # Under `lines`, one line says nothing about the next.
        reach = _NEIGHBOURS if width and entry.settings.sentences in ("auto", "prose") else 0
        some = f"(FROM hits WHERE hit >= {first} AND hit < {stop})"
        hits = session.arrays(
            f"SELECT document, sentence, place, last, stop FROM {some} ORDER BY hit"
        )
        rows = session.table(
            f"""SELECT document, position, ids, text
            FROM {SENTENCES.of(entry)}
            SEMI JOIN (
            SELECT document,
            unnest(range(sentence - {reach}, last + {reach + 1}))::INTEGER AS position
            FROM {some}
            ) USING (document, position)
            ORDER BY document, position"""
        )
        tokens = tokens_of(session, entry, rows["ids"])
        return partial(cls._of, hits, rows, tokens, entry.settings.rules, reach)

    @classmethod
    def _of(
        cls, hits: list[Ints], rows: pa.Table, tokens: Tokens, rules: Tokenizer, reach: int
    ) -> "Contexts":
        document, sentence, place, last, end = hits
        texts = as_written(rows, tokens)
        keys = _keys(as_numpy(rows["document"]), as_numpy(rows["position"]))
        opening, closing = (keys.searchsorted(_keys(document, each)) for each in (sentence, last))
        # Tokens are placed only in the sentences of hits, where this array's running sum is not 0.
        has_hit = np.zeros(len(keys) + 1, int)
        np.add.at(has_hit, opening, 1)
        np.add.at(has_hit, closing + 1, -1)

        places = token_places(chunk_places(texts, rules), tokens, rules, has_hit.cumsum()[:-1] > 0)
        tokens_from, tokens_to = tokens.offsets[opening] + place, tokens.offsets[closing] + end
        origins, is_empty = places.origins, tokens_from == tokens_to
        edge = np.where(place, origins[closing + 1] - 1, origins[opening])  # Of a marker by itself.
        page = Page.of(rows.select(["document", "position", WORD]))
        return cls(
            Hits(page, tokens_from, tokens_to, opening, closing, np.zeros(len(opening), np.int8)),
            places,
            np.where(is_empty, edge, places.start.take(tokens_from, mode="clip")),
            np.where(is_empty, edge, places.end.take(tokens_to - 1, mode="clip")),
            origins[keys.searchsorted(_keys(document, np.maximum(sentence - reach, 0)))],
            origins[keys.searchsorted(_keys(document, last + reach), "right")] - 1,
            rules.reads_as_written,
        )

    def written(self, tokens: Ints) -> list[str]:
        """The text of the tokens at some places of the page."""
        places = self.places
        return places._replace(start=places.start[tokens], end=places.end[tokens]).written()

    def cut(self, width: int) -> list[pa.Array]:
        """The columns `left`, `match` and `right`, with at most `width` characters each side."""

        def between(start: Ints, end: Ints) -> pa.Array:
            written = strings(self.places._replace(start=start, end=end).written())
            if self.has_layout:
                return pc.replace_substring_regex(written, _LAYOUT, " ")
            return written

        reach = _MOST_SHRINKING * width + 1 if self.has_layout else width + 1
        left = between(np.maximum(self.least, self.start - reach), self.start)
        right = between(self.end, np.minimum(self.most, self.end + reach))
        left = pc.utf8_rtrim_whitespace(left)
        if width:
            left = pc.utf8_slice_codeunits(left, -width)
        else:  # A slice from -0 would keep it all.
            left = pc.utf8_slice_codeunits(left, 0, 0)
        right = pc.utf8_slice_codeunits(pc.utf8_ltrim_whitespace(right), 0, width)
        match = between(self.start, self.end)
        return [pc.utf8_ltrim_whitespace(left), match, pc.utf8_rtrim_whitespace(right)]


def _keys(document: Ints, position: Ints) -> Ints:
    """One number for each sentence, which sorts in the order of the text."""
    keys: Ints = document.astype(np.int64) << 32 | position
    return keys
