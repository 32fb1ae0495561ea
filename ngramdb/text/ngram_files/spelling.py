"""How ARPA and count files spell the markers, the unknown word, and words that are not in NFC."""

import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.errors import InputError
from ngramdb.runtime.arrays import strings
from ngramdb.text.markers import respell
from ngramdb.text.settings import FILE_RESERVED, Settings
from ngramdb.text.tokenizers.whitespace import Whitespace


def for_file(words: pa.Array, settings: Settings) -> pa.Array:
    """A corpus's words as an ARPA or a count file spells them."""
    return as_imported(respell(words, settings.markers, FILE_RESERVED), settings)


def as_imported(words: pa.Array, settings: Settings) -> pa.Array:
    """The words, with any that importing normalised spelled as their ARPA file had them."""
    rules = settings.rules
    if not isinstance(rules, Whitespace) or not rules.file_spellings:
        return words
    originals = rules.file_spellings.split(" ")
    stored = strings([rules.clean(word) for word in originals])
    return pc.coalesce(strings(originals).take(pc.index_in(words, stored)), words)


def from_file(words: pa.Array, settings: Settings) -> pa.Array:
    """The words of an ARPA or a count file as the corpus spells them."""
    return respell(words, FILE_RESERVED, settings.markers)


class Capitals:
    """`<S>`, `</S>` and `<UNK>` stand for their lower-case forms, in a file that lacks those."""

    def __init__(self, origin: str) -> None:
        self._origin = origin
        self._are_special: dict[str, bool] = {}

    def lowered(self, words: pa.Array) -> pa.Array:
        """The words of the file's next part."""
        is_candidate = pc.is_in(words, strings(["<S>", "</S>", "<UNK>", "<s>", "</s>", "<unk>"]))
        listed, special = words.filter(is_candidate).to_pylist(), set[str]()
        for kind in (("<S>", "</S>"), ("<UNK>",)):
            has_lower = any(capital.lower() in listed for capital in kind)
            if has_lower or set(kind).intersection(listed):
                if self._are_special.setdefault(kind[0], not has_lower) and has_lower:
                    raise InputError(
                        f"{self._origin} has {kind[0]} and, further on, {kind[0].lower()}. "
                        f"Spell them alike, or write \\{kind[0]} for an ordinary word."
                    )
                special.update(kind if self._are_special[kind[0]] else ())
        if not special:
            return words
        spelled = [word.lower() if word in special else word for word in listed]
        return pc.replace_with_mask(words, is_candidate, strings(spelled))
