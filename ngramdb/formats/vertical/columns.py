"""Which of a vertical file's columns are the words, and which are layers."""

import re
from collections.abc import Sequence

from ngramdb.errors import InputError, OptionError, did_you_mean
from ngramdb.formats.layers import LAYERS, NO_LABEL
from ngramdb.formats.token_lines import Sentence, as_tokens
from ngramdb.formats.vertical.markup import unescaped

WORD = "word"
_LEMPOS = "lempos"  # Sketch Engine's lemma with a letter for its class, as in `be-v`.
_NAMES = (WORD, *LAYERS, _LEMPOS)
_OTHER_NAMES = {"form": WORD, "upos": "pos", "tag": "xpos", "msd": "feats"}
_LEFT_OUT = ("_", "-")
_DECLARED = re.compile(r"(?:#vrt positional-attributes|Positional attributes):(.*)")
_WORD_CLASS = re.compile(r"(?<=.)-[a-z]$")
_UNKNOWN_LEMMA = "<unknown>"  # TreeTagger's.


class Columns:
    """The columns that are read. Any after the last of them are passed over."""

    def __init__(self, names: Sequence[str]) -> None:
        """`names` has one for each column. Korp ends one in `/` if its values are sets: `|a|b|`."""
        self._places: dict[str, int] = {}
        self._sets = set()
        # A name of ours outranks another name for the same thing.
        for other_names in ({}, _OTHER_NAMES):
            for place, written in enumerate(names):
                name = written.removesuffix("/")
                name = other_names.get(name, name)
                if name in _NAMES and name not in self._places:
                    self._places[name] = place
                    if written.endswith("/"):
                        self._sets.add(name)
        self._places.setdefault(WORD, 0)
        self.word = self._places[WORD]
        self.width = max(self._places.values()) + 1

    @classmethod
    def given(cls, option: str) -> "Columns":
        """Those that the `option` names, with commas between. A wrong name raises OptionError."""
        names = [_OTHER_NAMES.get(name, name) for name in option.split(",")]
        for name in names:
            if name in _LEFT_OUT:
                continue
            if name not in _NAMES:
                raise OptionError(
                    f"`columns` takes {', '.join(_NAMES)}, and _ for a column to leave out, but "
                    f"not '{name}'.{did_you_mean(name, _NAMES)}"
                )
            if names.count(name) > 1:
                raise OptionError(f"`columns` names '{name}' twice. Write _ for one of them.")
        if WORD not in names:
            raise OptionError("`columns` must say which column is the word, as in word,pos,lemma.")
        return cls(names)

    @classmethod
    def declared(cls, comment: str) -> "Columns | None":
        """Those that a `comment` lists, if it is Korp's comment for that."""
        found = _DECLARED.match(comment)
        return cls(found[1].lower().split()) if found else None

    def sentence(self, rows: Sequence[Sequence[str]], glued: set[int]) -> Sentence:
        """The sentence of `rows` of cells. No space stands before those that are `glued`."""
        written = list(zip(*rows, strict=False))
        cells = {name: self._values(name, written[place]) for name, place in self._places.items()}
        words = cells.pop(WORD)
        if lemmas := cells.pop(_LEMPOS, None):
            cells.setdefault("lemma", [_WORD_CLASS.sub("", lemma) for lemma in lemmas])
        if _UNKNOWN_LEMMA in cells.get("lemma", ()):
            pairs = zip(words, cells["lemma"], strict=True)
            cells["lemma"] = [word if own == _UNKNOWN_LEMMA else own for word, own in pairs]
        # Sketch Engine's files may have spaces between a word's features.
        layers = {name: as_tokens(cells[name], "|" if name == "feats" else "_") for name in cells}
        text = "".join(word if place in glued else f" {word}" for place, word in enumerate(words))
        return Sentence(text, as_tokens(words), layers)

    def _values(self, name: str, cells: Sequence[str]) -> Sequence[str]:
        if name in self._sets:
            cells = [cell.strip("|") or NO_LABEL for cell in cells]
        return list(map(unescaped, cells)) if "&" in "".join(cells) else cells


def unnamed_columns(origin: str, line: str) -> InputError:
    """The error for a `line` at `origin` that has several columns, when nothing names them."""
    cells = line.split("\t")
    shown = "  ".join(cells)[:200]
    if len(cells) == 1:
        return InputError(
            f"{origin}: '{shown}' has spaces, but a vertical file has a token on each line, and "
            "tabs between its columns. If this is one token, give `columns='word'`."
        )
    return InputError(
        f"{origin} has {len(cells)} columns, and nothing says what they are:\n  {shown}\n"
        f"Name them in order, as in `columns='word,xpos,lemma'`. The names are {WORD}, "
        f"{', '.join(LAYERS)}, and _ for a column to leave out."
    )
