"""The reading settings that are fixed when a corpus is created."""

import os
import unicodedata
from dataclasses import dataclass, fields
from typing import Any, TypedDict

from ngramdb.errors import OptionError, check_choice, check_whole
from ngramdb.text.limits import MAX_ORDER

TOKENIZERS = ("words", "alpha", "whitespace", "chars")
SENTENCE_MODES = ("auto", "prose", "lines", "none")
UNKNOWN_TOKEN = "<unk>"

StrPath = str | os.PathLike[str]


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

    def __post_init__(self) -> None:
        check_whole("--order", self.order, 1, MAX_ORDER)
        check_choice("--tokenizer", self.tokenizer, TOKENIZERS)
        check_choice("--sentences", self.sentences, SENTENCE_MODES)
        for option, marker in zip(("--start-token", "--end-token"), self.markers, strict=True):
            if marker.split() != [marker] or marker.startswith("\\") or marker == UNKNOWN_TOKEN:
                raise OptionError(
                    f"{option} cannot be '{marker}'. A marker is one token other than "
                    f"{UNKNOWN_TOKEN}, with no white space and no leading backslash."
                )
        if self.start_token == self.end_token:
            raise OptionError("--start-token and --end-token must differ.")

    @classmethod
    def choose(cls, options: SettingOptions, tokenizer: str = "words") -> "Settings":
        """A new corpus's settings: the given ones, and the defaults of its tokenizer."""
        chosen: dict[str, Any] = {"tokenizer": tokenizer} | _given(options)
        if chosen["tokenizer"] in ("words", "alpha"):
            chosen = {"lowercase": True, "sentences": "auto"} | chosen
        return cls(**chosen)

    @property
    def markers(self) -> tuple[str, str]:
        return self.start_token, self.end_token

    @property
    def marked(self) -> bool:
        """Whether sentences are counted between a start and an end marker."""
        return self.sentences != "none"

    def spell(self, name: str) -> str:
        """A setting as it is typed on the command line."""
        if name == "lowercase":
            return "--lowercase" if self.lowercase else "--keep-case"
        return f"--{name.replace('_', '-')} {getattr(self, name)}"

    def first_conflict(self, options: SettingOptions) -> str | None:
        """The name of a given setting that differs from this corpus's."""
        given = _given(options)
        return next((name for name in given if given[name] != getattr(self, name)), None)


def _given(options: SettingOptions) -> dict[str, Any]:
    for name in options:
        check_choice("an option", name, [field.name for field in fields(Settings)])
    return {
        name: unicodedata.normalize("NFC", value) if isinstance(value, str) else value
        for name, value in options.items()
        if value is not None
    }
