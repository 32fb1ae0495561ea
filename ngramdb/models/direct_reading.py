"""Read text that is already tokenised straight to a model's ids, with no tokens in between.

The kernel cuts at ASCII white space and compares bytes. A word that it finds is surely a token.
One that it does not find may be a marker, hold a Unicode space, or be in need of normalising, so
those that could be are shown to the tokenizer. If it would change any, the text is left to it.
"""

from typing import NamedTuple

import numpy as np

from ngramdb.formats.cleaning import BYTE_ORDER_MARK
from ngramdb.kernels.machine import Bytes
from ngramdb.kernels.words import ShortReader, doubtful_words
from ngramdb.models.vocabulary import Vocabulary
from ngramdb.runtime.arrays import Ints
from ngramdb.runtime.limits import MAX_TOKEN_CHARACTERS
from ngramdb.text.cutting import ASCII_SPACES, byte_kinds, cut
from ngramdb.text.settings import Settings

# In UTF-8 these begin only characters that no tokenizer changes or parts words at: the accented
# Latin letters, Cyrillic, and the common Chinese characters.
PLAIN_FIRST_BYTES = b"\xc3\xc4\xc5\xd0\xd1\xe4\xe5\xe6\xe7\xe8\xe9"
_PAST_ASCII = bytes(range(0x80, 0x100))
_OTHER_FIRST_BYTES = bytes(byte for byte in range(0xC0, 0x100) if byte not in PLAIN_FIRST_BYTES)


class Found(NamedTuple):
    """Sentence i has the ids from `offsets[i]` to `offsets[i + 1]`, and is from `text[i]`."""

    ids: Ints  # ABSENT for a word that the model lacks.
    offsets: Ints
    text: Ints


class DirectReader:
    """Reads text for one model. Each method gives None for text that needs the tokenizer."""

    def __init__(self, vocabulary: Vocabulary, settings: Settings) -> None:
        self._vocabulary, self._settings = vocabulary, settings
        spaces = settings.rules.separators or ASCII_SPACES
        first_bytes = bytes(marker.encode()[0] for marker in settings.markers)
        doubtful = b"\0\r\\" + first_bytes
        self._within_sentence = byte_kinds(spaces, "", doubtful + _PAST_ASCII)
        self._by_line = byte_kinds(spaces, "\r\n", doubtful + _PAST_ASCII)
        # Its `read` takes one short sentence as a string. Unlike a file's bytes, that cannot be
        # broken UTF-8, so fewer bytes are in doubt.
        kinds = byte_kinds(spaces, "", doubtful + _OTHER_FIRST_BYTES)
        self.short = ShortReader(vocabulary.table, kinds, is_wary=True)

    @classmethod
    def of(cls, vocabulary: Vocabulary, settings: Settings) -> "DirectReader | None":
        """The reader, if the model's tokens are what stands between spaces, as it was written."""
        if not settings.rules.keeps_chunks or settings.lowercase:
            return None
        if not vocabulary.has_words:
            return None
        if vocabulary.holds(BYTE_ORDER_MARK) and not settings.rules.clean(BYTE_ORDER_MARK):
            return None  # The tokenizer would never find such a word.
        return cls(vocabulary, settings)

    def sentences(self, text: Bytes, bounds: Ints) -> Found | None:
        """The texts between the `bounds`, each as one sentence."""
        return self._read(text, bounds, self._within_sentence)

    def lines(self, text: Bytes, bounds: Ints | None = None) -> Found | None:
        """The `text`, or the texts between its `bounds`, with a sentence for each line of words."""
        if self._settings.sentences != "lines":
            return None
        if (found := self._read(text, bounds, self._by_line)) is None:
            return None
        has_words = np.diff(found.offsets) > 0
        return Found(found.ids, found.offsets[np.append(True, has_words)], found.text[has_words])

    def _read(self, text: Bytes, bounds: Ints | None, kinds: bytes) -> Found | None:
        words, line_offsets, text_offsets = cut(text, kinds, bounds)
        ids = self._vocabulary.find(words)
        if not self._are_tokens(doubtful_words(text, words.edges.data, ids.data, kinds)):
            return None
        texts = np.arange(len(text_offsets) - 1)
        return Found(ids, line_offsets, np.repeat(texts, np.diff(text_offsets)))

    def _are_tokens(self, lines: bytes) -> bool:
        """Whether the tokenizer takes each of these words, a line each, as it stands."""
        try:
            text = lines.decode()
        except UnicodeDecodeError:
            return False
        rules, words = self._settings.rules, text.split("\n")[:-1]
        return (
            "\0" not in text
            and not any(marker in text for marker in self._settings.markers)
            and rules.split(rules.clean(text)) == words
            and max(map(len, words), default=0) <= MAX_TOKEN_CHARACTERS
        )
