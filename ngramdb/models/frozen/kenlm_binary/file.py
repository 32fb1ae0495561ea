"""Open one of KenLM's binaries as a frozen model. docs/model-files.md says what each can do."""

import logging
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ngramdb.commands.groups import SettingOptions
from ngramdb.errors import InputError
from ngramdb.kernels.hashed_words import hash_of
from ngramdb.models.frozen.kenlm_binary.hashed_vocabulary import HashedVocabulary
from ngramdb.models.frozen.kenlm_binary.header import Cursor, cut_short, damaged, read_header
from ngramdb.models.frozen.kenlm_binary.layout import BinaryLayout
from ngramdb.models.frozen.kenlm_binary.model import WithBinaries
from ngramdb.models.frozen.kenlm_binary.probing import Probing
from ngramdb.models.frozen.kenlm_binary.trie import Trie
from ngramdb.models.frozen.mapping import Bytes
from ngramdb.models.frozen.model import Frozen
from ngramdb.models.frozen.walking import FrozenPart
from ngramdb.models.vocabulary import Vocabulary
from ngramdb.runtime.arrays import Ints, strings
from ngramdb.text.ids import END, FIRST_WORD, START, UNKNOWN
from ngramdb.text.ngram_files.file_words import fitted, initial_settings, settled, words_of_file
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.whitespace import Whitespace

log = logging.getLogger("ngramdb")

_FIRST_WORD = b"<unk>\0"
_MOST_WORD_BYTES = 2**31 - 1


def read(
    data: Bytes,
    origin: str,
    options: SettingOptions,
    like: Settings | None = None,
    encoding: str | None = None,
) -> Frozen:
    """The model in a binary. Only its vocabulary and its unigrams are read now.

    Args:
        data: The file's bytes.
        origin: What messages call it.
        options: The reading options that the user gave.
        like: The settings of a model beside it, which take the place of the `options`.
        encoding: That of its words, if it is not UTF-8.
    """
    cursor = Cursor(data, origin)
    header = read_header(cursor)
    layout = Trie(data, header, cursor) if header.is_trie else Probing(data, header, cursor)
    if header.has_words:
        listed = _listed_words(layout, cursor.rest(), encoding)
        settings, words, ids = words_of_file(listed, layout.order, origin, options, like)
        vocabulary, file_ids = Vocabulary(words), np.zeros(len(words), np.int32)
        # KenLM lets an ARPA file list a word twice. Its hash table then finds the first.
        file_ids[ids[::-1]] = np.arange(len(ids))[::-1]
        if header.is_trie and (file_ids.take(ids) != np.arange(len(ids))).any():
            raise InputError(f"{origin} lists a word twice. Build it from a mended ARPA file.")
    else:
        settings, vocabulary, file_ids = _without_words(layout, options, like)
    part = FrozenPart(layout.used_with(file_ids, settings.order))
    frozen = WithBinaries([part], vocabulary, settings)
    frozen.origin, frozen.data = origin, data
    return frozen


def _listed_words(layout: BinaryLayout, rest: memoryview, encoding: str | None) -> pa.Array:
    """The words by KenLM's ids. They end the file, each with a zero byte after it."""
    if not _FIRST_WORD.startswith(rest[: len(_FIRST_WORD)]) or len(rest) > _MOST_WORD_BYTES:
        raise damaged(layout.origin)
    characters = np.frombuffer(rest, np.uint8)
    zeros = np.flatnonzero(characters == 0)
    if len(zeros) < layout.words:
        raise cut_short(layout.origin)
    offsets = np.append(0, zeros - np.arange(len(zeros))).astype(np.int32)
    if len(zeros) > layout.words or not np.diff(offsets).all():
        raise damaged(layout.origin)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(characters[characters != 0])]
    words = pa.Array.from_buffers(pa.binary(), len(zeros), buffers)
    if encoding is None:
        try:
            return words.cast(pa.string())
        except pa.ArrowInvalid:
            log.warning(
                f"{layout.origin} has words that are not UTF-8, so no text will match them. If "
                "they are in another encoding, give it to `ngramdb.load` or `import`."
            )
    try:
        decoded = (word.decode(encoding or "utf-8", "backslashreplace") for word in words.tolist())
        return strings(list(decoded))
    except LookupError:
        raise InputError(f"'{encoding}' is not the name of an encoding.") from None


def _without_words(
    layout: BinaryLayout, options: SettingOptions, like: Settings | None
) -> tuple[Settings, Vocabulary, Ints]:
    """The settings and the vocabulary of a file that has only hashes, and KenLM's ids by ours."""
    hashes, kenlm_ids = layout.hashed_words()

    def kenlm_id(word: bytes) -> int:
        found = kenlm_ids[hashes == np.uint64(hash_of(word))]
        return int(found[0]) if len(found) else 0

    start, end = kenlm_id(b"<s>"), kenlm_id(b"</s>")
    ordinary = np.setdiff1d(np.arange(1, layout.words), [start, end], assume_unique=True)
    file_ids = np.concatenate([np.zeros(FIRST_WORD, int), ordinary])
    file_ids[START], file_ids[END] = start, end
    own_ids = np.zeros(layout.words, np.int32)
    own_ids[file_ids] = np.arange(len(file_ids))
    own_ids[0] = UNKNOWN

    settings = fitted(initial_settings(options, like), [])
    if isinstance(settings.rules, Whitespace):
        # Nothing says which characters its words hold, so text is taken as KenLM takes it.
        rules = replace(settings.rules, only_spaces=" \t\n\v\f", normalises=False, keeps_bom=True)
        settings = settings.with_rules(rules)
    settings = settled(settings, options, layout.order, has_markers=end > 0)

    special = {"<unk>": UNKNOWN}
    if settings.marked:
        special |= dict(zip(settings.markers, (START, END), strict=True))
    hashes = np.append(hashes, np.array([hash_of(word.encode()) for word in special], np.uint64))
    ids = np.append(own_ids.take(kenlm_ids), list(special.values()))
    vocabulary = HashedVocabulary(hashes, ids, len(file_ids), settings.marked, layout.origin)
    return settings, vocabulary, file_ids
