"""Tokens from a trained subword model, which the definition holds whole."""

import base64
import hashlib
import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, groupby
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import pyarrow as pa

from ngramdb.errors import InputError, NgramdbError
from ngramdb.formats.cleaning import checked_text, unicode_text
from ngramdb.runtime.arrays import Ints, offsets_of, strings
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_TOKENIZER_BYTES
from ngramdb.text.tokenizers.alignment import aligned
from ngramdb.text.tokenizers.ccnet import CCNET, normalized
from ngramdb.text.tokenizers.long_texts import PART_CHARACTERS, encoded_in_parts
from ngramdb.text.tokenizers.tokenizer import NO_NORMALIZER, UNKNOWN_TOKEN, Span, Tokenizer

_TEXTS_AT_ONCE = 10_000
_LEAD = "a"  # Some text to go before, since a first piece is treated differently.
_LONGEST_CHARACTER = 4  # In bytes, each of which may be a piece.
# A byte-level model spells a byte as its Latin-1 character, or from U+0100 on if that is invisible.
_BYTE_OF_LETTER = dict(enumerate([*range(0x21), *range(0x7F, 0xA1), 0xAD], 0x100))


class Model(ABC):
    """A library's tokenizer. `pieces` are by id, with UNKNOWN_TOKEN for its unknown one."""

    pieces: list[str]
    can_read_parts = True  # Whether a piece depends only on the text that is near it.

    @abstractmethod
    def __init__(self, data: bytes) -> None: ...

    @abstractmethod
    def encode(self, texts: list[str], finds_special: bool) -> list[list[int]]:
        """Each text's ids. With `finds_special`, a special token's spelling is that token."""

    @abstractmethod
    def decode(self, ids: list[int]) -> str: ...

    @cached_property
    def tokens(self) -> list[str]:
        """The pieces as they are stored, which is with no white space."""
        space = re.compile(r"\s")
        return [space.sub(lambda found: f"<U+{ord(found[0]):04X}>", each) for each in self.pieces]

    @cached_property
    def ids(self) -> dict[str, int]:
        return {token: id for id, token in enumerate(self.tokens)}

    def after(self, before: list[int], ids: list[int]) -> str:
        """What the ids add to a text."""
        return self.decode(before + ids)[len(self.decode(before)) :]

    def surface(self, token: str) -> bytes:
        """The UTF-8 that a stored token adds to a text. It may be only a part of a character."""
        if token not in self._surfaces:
            self._surfaces[token] = self._decoded(token)
        return self._surfaces[token]

    @cached_property
    def _surfaces(self) -> dict[str, bytes]:
        return {}

    def _decoded(self, token: str) -> bytes:
        if token not in self.ids or token == UNKNOWN_TOKEN:  # It stands for itself.
            return token.encode()
        lead, lead_size = self._lead
        text = self.decode([*lead, self.ids[token]])[lead_size:]
        if "\ufffd" not in text or "\ufffd" in token:
            return text.encode()
        if byte := re.fullmatch(r"<0x([0-9A-F]{2})>", token):
            return bytes.fromhex(byte[1])
        return token.translate(_BYTE_OF_LETTER).encode("latin-1", "replace")

    @cached_property
    def _lead(self) -> tuple[list[int], int]:
        """The ids of a text to go before a piece, and the length of that text."""
        [ids] = self.encode([_LEAD], finds_special=False)
        return ids, len(self.decode(ids))


@dataclass(frozen=True)
class Subwords(Tokenizer):
    """A tokenizer with a trained model, whose file is stored with the corpus."""

    kind: ClassVar[type[Model]]
    described: ClassVar[str]
    marks_spaces = True

    packed: str = ""  # The model's file, compressed, in Base64.
    normalize: str = NO_NORMALIZER  # The rules that rewrite a text before the model sees it.
    # Whether the model sees a document just as it was written. `Settings.rules` turns this off
    # unless a document is one stream of tokens.
    as_written: bool = False

    @classmethod
    def current(cls, language: str) -> Self:
        return replace(super().current(language), as_written=True)

    @classmethod
    def fetch(cls, source: str) -> bytes:
        """The bytes of the model's file at `source`."""
        with File(Path(source).expanduser(), source).binary() as binary:
            return binary.read(MAX_TOKENIZER_BYTES + 1)

    def holding(self, source: str) -> Self:
        """This tokenizer with the model at `source`, which is checked now."""
        data = self.fetch(source)
        if len(data) > MAX_TOKENIZER_BYTES:
            raise InputError(f"'{source}' is over the limit of {MAX_TOKENIZER_BYTES >> 20} MiB.")
        packed = base64.b64encode(zlib.compress(data, 1)).decode()
        _loaded(type(self), packed, f"'{source}'")
        return replace(self, packed=packed)

    @cached_property
    def model(self) -> Model:
        return _loaded(type(self), self.packed, "the stored tokenizer")

    @property
    def data(self) -> bytes:
        return _unpacked(self.packed)

    @cached_property
    def identity(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @property
    def normalizer(self) -> str:
        return self.normalize

    @property
    def reads_as_written(self) -> bool:
        return self.as_written

    def clean(self, text: str, origin: str = "the text") -> str:
        if self.as_written:
            return unicode_text(text, origin)
        if self.normalize == CCNET:  # Its rules decide how every character is spelled.
            return checked_text(text, origin)
        return super().clean(text, origin)

    def lower_token(self, token: str) -> str:
        return token  # Case is folded before the text is split.

    def split(self, text: str) -> list[str]:
        return [self.model.tokens[id] for id in self._encode([text])[0]]

    def split_texts(self, texts: pa.Array) -> tuple[pa.Array, Ints, Ints]:
        """The distinct tokens, each use's index among them, and the offsets that part the texts."""
        ids, lengths = [np.zeros(0, np.int32)], [np.zeros(0, np.int64)]
        for first in range(0, len(texts), _TEXTS_AT_ONCE):
            some = texts[first : first + _TEXTS_AT_ONCE].to_pylist()
            for is_long, run in groupby(some, self._needs_cutting):
                if is_long:
                    arrays = [self._encode_long(text) for text in run]
                    ids += arrays
                    lengths.append(np.fromiter(map(len, arrays), np.int64))
                else:
                    lists = self._encode(list(run))
                    ids.append(np.fromiter(chain.from_iterable(lists), np.int32))
                    lengths.append(np.fromiter(map(len, lists), np.int64))
        return *self.tokens_of(np.concatenate(ids)), offsets_of(np.concatenate(lengths))

    def tokens_of(self, ids: Ints) -> tuple[pa.Array, Ints]:
        """The distinct tokens of some of the model's `ids`, and each id's index among them."""
        is_used = np.zeros(len(self.model.tokens), bool)
        is_used[ids] = True
        words = strings([self.model.tokens[id] for id in np.flatnonzero(is_used).tolist()])
        return words, (np.cumsum(is_used, dtype=np.int32) - 1).take(ids)

    def query(self, text: str, inside: bool) -> list[str]:
        """Pieces may be typed as results show them, if one has a mark such as `Ġ`."""
        chunks = text.split()
        if self.are_pieces(chunks):
            return chunks
        # A last space is left out in any case, since it is part of the piece that would follow.
        text = text.removesuffix(" ") if self.as_written else text.strip()
        if not text:
            return []
        if inside:
            needs_no_space = self.clings(text[0])[0] or text[0] == "'" or text[0].isspace()
            lead = self.split(_LEAD)
            following = self.split(_LEAD + ("" if needs_no_space else " ") + text)
            if following[: len(lead)] == lead:
                return following[len(lead) :]
        return self.split(text)

    def are_pieces(self, chunks: list[str]) -> bool:
        """Whether typed chunks are meant as pieces: all are pieces, and one has a mark."""
        return all(chunk in self.model.ids for chunk in chunks) and any(
            map(self._is_marked, chunks)
        )

    def forms(self, word: str) -> list[str]:
        return [word, "".join(self.query(word, inside=True)).replace("##", "")]

    def spans(self, text: str) -> list[Span]:
        """The pieces of one character all have its place."""
        [ids] = self._encode([text])
        groups: list[list[int]] = []
        surfaces: list[str] = []
        for id in ids:
            if not groups or surfaces[-1][-1:] != "\ufffd" or len(groups[-1]) == _LONGEST_CHARACTER:
                groups.append([])
                surfaces.append("")
            groups[-1].append(id)
            surfaces[-1] = self._surface(groups[-1])
        places = zip(groups, aligned(surfaces, text), strict=True)
        return [(self.model.tokens[id], *place) for group, place in places for id in group]

    def join(self, tokens: Sequence[str]) -> str:
        ids = self.model.ids
        runs = groupby(tokens, lambda token: token in ids and token != UNKNOWN_TOKEN)
        return " ".join(
            self.model.decode([ids[token] for token in run]) if are_pieces else " ".join(run)
            for are_pieces, run in runs
        )

    def continuation(self, before: Sequence[str], tokens: Sequence[str]) -> str:
        lead = before[-_LONGEST_CHARACTER:]
        return self.join([*lead, *tokens])[len(self.join(lead)) :]

    def _encode(self, texts: list[str]) -> list[list[int]]:
        return self._encode_prepared(self._prepared(texts))

    def _needs_cutting(self, text: str) -> bool:
        return len(text) > 2 * PART_CHARACTERS and self.model.can_read_parts

    def _encode_long(self, text: str) -> Ints:
        [prepared] = self._prepared([text])
        return encoded_in_parts(prepared, self._encode_prepared)

    def _encode_prepared(self, texts: list[str]) -> list[list[int]]:
        with _explained("the tokenizer cannot read the text"):
            return self.model.encode(texts, finds_special=self.as_written)

    def _prepared(self, texts: list[str]) -> list[str]:
        """The texts as the model is given them."""
        if self.normalize == CCNET:
            return [normalized(text) for text in texts]
        if self.lowercase:
            return [self.lower(text) for text in texts]
        return texts

    def _is_marked(self, piece: str) -> bool:
        """A byte may be shown as a letter such as `é`, and that is typed as text."""
        surface = self._surface([self.model.ids[piece]])
        return surface != piece and "\ufffd" not in surface

    def _surface(self, ids: list[int]) -> str:
        """The characters that the pieces stand for, without white space."""
        if self.model.tokens[ids[0]] == UNKNOWN_TOKEN:
            return "\0"
        return "".join(self.model.after(self._lead, ids).split())

    @cached_property
    def _lead(self) -> list[int]:
        return self._encode([_LEAD])[0]


def _unpacked(packed: str) -> bytes:
    return zlib.decompressobj().decompress(base64.b64decode(packed), MAX_TOKENIZER_BYTES)


def _loaded(tokenizer: type[Subwords], packed: str, origin: str) -> Model:
    with _explained(f"{origin} is not {tokenizer.described}"):
        return _cached(tokenizer.kind, packed)


@lru_cache(4)
def _cached(kind: type[Model], packed: str) -> Model:
    return kind(_unpacked(packed))


@contextmanager
def _explained(problem: str) -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise needs_extra() from None
    except (NgramdbError, MemoryError):
        raise
    except Exception as error:  # The libraries have no class of their own for it.
        raise InputError(f"{problem}: {str(error)[:200]}") from None


def needs_extra() -> NgramdbError:
    """The error for a subword library that is not installed."""
    return NgramdbError(
        "a subword tokenizer needs more libraries. Install ngramdb with its extra: "
        "pip install '.[subwords]'"
    )
