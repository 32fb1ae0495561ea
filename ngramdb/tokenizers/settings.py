"""The reading settings that are fixed when a corpus is created."""

import json
import unicodedata
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, TypedDict

from ngramdb.errors import OptionError, check_choice, check_options, check_whole
from ngramdb.limits import MAX_ORDER
from ngramdb.tokenizers.registry import TOKENIZERS
from ngramdb.tokenizers.tokenizer import Tokenizer
from ngramdb.tokenizers.whitespace import Whitespace

SENTENCE_MODES = ("auto", "prose", "lines", "none")
UNKNOWN_TOKEN = "<unk>"
# In ARPA and count files: the two markers, then what other toolkits take for special words.
FILE_RESERVED = ("<s>", "</s>", "<S>", "</S>", "<UNK>")


class SettingOptions(TypedDict, total=False):
    """Settings as a caller gives them. None stands for the default, or the stored value."""

    order: int | None
    tokenizer: str | None
    lowercase: bool | None
    sentences: str | None
    language: str | None
    start_token: str | None
    end_token: str | None


@dataclass(frozen=True)
class Settings:
    order: int = 5
    tokenizer: str = "whitespace"
    lowercase: bool = False
    sentences: str = "lines"
    language: str = "en"
    start_token: str = "<s>"
    end_token: str = "</s>"
    definition: str = field(default="{}", repr=False)  # JSON: the tokenizer's own fields.

    def __post_init__(self) -> None:
        check_whole("`order`", self.order, 1, MAX_ORDER)
        check_choice("`tokenizer`", self.tokenizer, TOKENIZERS)
        check_choice("`sentences`", self.sentences, SENTENCE_MODES)
        for option, marker in zip(("`start_token`", "`end_token`"), self.markers, strict=True):
            if marker.split() != [marker] or marker.startswith("\\") or marker == UNKNOWN_TOKEN:
                raise OptionError(
                    f"{option} cannot be '{marker}'. A marker is one token other than "
                    f"{UNKNOWN_TOKEN}, with no white space and no leading backslash."
                )
        if self.start_token == self.end_token:
            raise OptionError("`start_token` and `end_token` must differ.")

    @classmethod
    def choose(cls, options: SettingOptions, tokenizer: str = "words") -> "Settings":
        """A new corpus's settings: the given ones, and the defaults of its tokenizer."""
        chosen: dict[str, Any] = {"tokenizer": tokenizer} | _given(options)
        check_choice("`tokenizer`", chosen["tokenizer"], TOKENIZERS)
        if "language" in chosen:
            chosen["language"] = _language_code(chosen["language"])
        if TOKENIZERS[chosen["tokenizer"]].reads_prose:
            chosen = {"lowercase": True, "sentences": "auto"} | chosen
        return cls(**chosen)

    @cached_property
    def rules(self) -> Tokenizer:
        """The tokenizer that `tokenizer` names, as this corpus defines it."""
        return TOKENIZERS[self.tokenizer](self.lowercase, **json.loads(self.definition))

    @cached_property
    def for_tokens(self) -> "Settings":
        """How tokens that a caller made are read: as they are."""
        rules = replace(self.rules, lowercase=False) if self.rules.keeps_chunks else Whitespace()
        return replace(self, sentences="lines" if self.marked else "none").with_rules(rules)

    def with_rules(self, rules: Tokenizer) -> "Settings":
        own = asdict(rules)
        lowercase = own.pop("lowercase")
        return replace(self, tokenizer=rules.name, lowercase=lowercase, definition=json.dumps(own))

    @property
    def markers(self) -> tuple[str, str]:
        return self.start_token, self.end_token

    @property
    def marked(self) -> bool:
        """Whether sentences are counted between a start and an end marker."""
        return self.sentences != "none"

    def spell(self, name: str) -> str:
        """A setting as a message names it."""
        return f"`{name}={getattr(self, name)!r}`"

    def first_conflict(self, options: SettingOptions) -> str | None:
        """The name of a given setting that differs from this corpus's."""
        given = _given(options)
        if given.get("language", self.language) != self.language:
            given["language"] = _language_code(given["language"])
        return next((name for name in given if given[name] != getattr(self, name)), None)


def _given(options: SettingOptions) -> dict[str, Any]:
    check_options(options, SettingOptions)
    return {
        name: unicodedata.normalize("NFC", value) if isinstance(value, str) else value
        for name, value in options.items()
        if value is not None
    }


def _language_code(tag: str) -> str:
    """`de` for `DE`, `de-AT`, `de_DE` or `deu`."""
    import langcodes

    code = langcodes.get(tag).language if langcodes.tag_is_valid(str(tag)) else None
    if code is None or code.startswith("x-"):
        raise OptionError(
            f"`language` '{tag}' is no language's code. Give one such as en or de-AT."
        )
    return code
