"""The reading settings that are fixed when a corpus is created."""

import json
import os
import unicodedata
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from ngramdb.commands.groups import ReadingOptions, SettingOptions
from ngramdb.errors import OptionError, UsageError, check_choice, check_whole
from ngramdb.formats.layers import LAYERS
from ngramdb.runtime.files.paths import printable_path
from ngramdb.runtime.limits import MAX_ORDER
from ngramdb.text.tokenizers.ccnet import CCNET
from ngramdb.text.tokenizers.hugging_face import HUB
from ngramdb.text.tokenizers.languages import language_code
from ngramdb.text.tokenizers.registry import kind_of
from ngramdb.text.tokenizers.subwords import Subwords
from ngramdb.text.tokenizers.tokenizer import NO_NORMALIZER, UNKNOWN_TOKEN, Tokenizer
from ngramdb.text.tokenizers.user_pattern import UserPattern
from ngramdb.text.tokenizers.whitespace import Whitespace

SENTENCE_MODES = ("auto", "prose", "lines", "documents", "none")
NORMALIZERS = (CCNET, NO_NORMALIZER)
# In ARPA and count files: the two markers, then what other toolkits take for special words.
FILE_RESERVED = ("<s>", "</s>", "<S>", "</S>", "<UNK>")


@dataclass(frozen=True)
class Settings:
    """How a corpus makes sentences and tokens, and to what order it counts them."""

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
        kind_of(self.tokenizer)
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
    def choose(cls, options: ReadingOptions, tokenizer: str = "words") -> "Settings":
        """A new corpus's settings: the `options` given, and the defaults of its tokenizer.

        `tokenizer` is the one to use if the `options` name none.
        """
        chosen = given_settings(options)
        pattern = chosen.pop("token_pattern", None)
        source = chosen.setdefault("tokenizer", tokenizer if pattern is None else UserPattern.name)
        kind = kind_of(source)
        if (pattern is None) == (kind is UserPattern):
            raise UsageError("`token_pattern` takes the place of `tokenizer`. Give one of them.")
        if "language" in chosen:
            chosen["language"] = language_code(chosen["language"])
        normalize = chosen.pop("normalize", NO_NORMALIZER)
        settings = cls(**_defaults(kind, normalize) | chosen)
        _check_normalizer(normalize, kind, settings.lowercase)
        rules = replace(kind.current(settings.language), lowercase=settings.lowercase)
        if isinstance(rules, Subwords):
            rules = replace(rules.holding(source), normalize=normalize)
        elif pattern is not None:
            rules = replace(rules, pattern=pattern)
            rules.split("Some text.")  # So that a fault in the pattern shows now.
        return settings.with_rules(rules, _shown(source))

    @cached_property
    def rules(self) -> Tokenizer:
        """The tokenizer that `tokenizer` names, as this corpus defines it."""
        rules = kind_of(self.tokenizer)(self.lowercase, **json.loads(self.definition))
        if isinstance(rules, Subwords) and (self.marked or rules.normalize == CCNET):
            return replace(rules, as_written=False)
        return rules

    @cached_property
    def for_tokens(self) -> "Settings":
        """How tokens that a caller made are read: as they are."""
        rules = replace(self.rules, lowercase=False) if self.rules.keeps_chunks else Whitespace()
        return replace(self, sentences="lines" if self.marked else "none").with_rules(rules)

    def for_layer(self, layer: str) -> "Settings":
        """Lemmas are spelled as words are. The labels of other layers stay as they are written."""
        check_choice("`layer`", layer, LAYERS)
        if layer != "lemma":
            return self.with_rules(Whitespace(layer=layer))
        return self.with_rules(replace(self.rules, layer=layer), self.tokenizer)

    def with_rules(self, rules: Tokenizer, name: str | None = None) -> "Settings":
        """These settings with the tokenizer `rules`, shown under `name`.

        With no `name`, rules of the present kind keep the present name, which may be a file's.
        """
        if name is None:
            name = self.tokenizer if type(rules) is kind_of(self.tokenizer) else rules.name
        own = asdict(rules)
        lowercase = own.pop("lowercase")
        return replace(self, tokenizer=name, lowercase=lowercase, definition=json.dumps(own))

    def renewed(self, options: ReadingOptions) -> "Settings":
        """These with the given changes, and with today's definition of their tokenizer."""
        given, rules = given_settings(options), self.rules
        defaults = _defaults(type(rules), self.normalize)
        kept: dict[str, Any] = {
            name: value
            for name, value in asdict(self).items()
            if name not in ("tokenizer", "definition") and value != defaults.get(name)
        }
        if "tokenizer" in given or "token_pattern" in given:
            if "tokenizer" in given and issubclass(kind_of(given["tokenizer"]), Subwords):
                kept["normalize"] = self.normalize
            return Settings.choose(SettingOptions(**kept | given))
        kept["token_pattern"] = self.token_pattern
        if not isinstance(rules, Subwords):
            return Settings.choose(SettingOptions(**kept | given), self.tokenizer)
        normalize = given.pop("normalize", self.normalize)
        chosen = _defaults(type(rules), normalize) | kept | given
        plain = Settings.choose(SettingOptions(**chosen), Whitespace.name)
        _check_normalizer(normalize, type(rules), plain.lowercase)
        rules = replace(rules.current(plain.language), packed=rules.packed, normalize=normalize)
        return plain.with_rules(replace(rules, lowercase=plain.lowercase), self.tokenizer)

    @property
    def markers(self) -> tuple[str, str]:
        return self.start_token, self.end_token

    @property
    def marked(self) -> bool:
        """Whether sentences are counted between a start and an end marker."""
        return self.sentences != "none"

    @property
    def reads_whole_documents(self) -> bool:
        """Whether a document is one run of tokens, and so cannot be read in parts."""
        return self.sentences in ("documents", "none")

    @property
    def normalize(self) -> str:
        """The name of the rules that rewrite a text before it is split, or `none`."""
        return self.rules.normalizer

    @property
    def follows_ccnet(self) -> bool:
        """Whether text is read, and documents are scored, as CCNet's models expect."""
        return self.normalize == CCNET

    @property
    def token_pattern(self) -> str | None:
        return self.rules.pattern if self.tokenizer == UserPattern.name else None

    def spell(self, name: str) -> str:
        """A setting as a message names it."""
        if name in ("tokenizer", "token_pattern"):
            name = "tokenizer" if self.token_pattern is None else "token_pattern"
        return f"`{name}={getattr(self, name)!r}`"

    def first_conflict(self, options: ReadingOptions) -> str | None:
        """The name of a given setting that differs from this corpus's."""
        given, rules = given_settings(options), self.rules
        if given.get("language", self.language) != self.language:
            given["language"] = language_code(given["language"])
        source = given.get("tokenizer", "")
        if isinstance(rules, Subwords) and os.path.isfile(os.path.expanduser(source)):
            is_same = rules.fetch(source) == rules.data
            given["tokenizer"] = self.tokenizer if is_same else None
        return next((name for name in given if given[name] != getattr(self, name)), None)


def _defaults(kind: type[Tokenizer], normalize: str) -> dict[str, Any]:
    if normalize == CCNET:
        return {"lowercase": True, "sentences": "documents"}
    return {"lowercase": kind.reads_prose, "sentences": "auto" if kind.reads_prose else "lines"}


def _check_normalizer(normalize: str, kind: type[Tokenizer], lowercase: bool) -> None:
    check_choice("`normalize`", normalize, NORMALIZERS)
    if normalize != CCNET:
        return
    if not issubclass(kind, Subwords):
        raise OptionError(
            "`normalize='ccnet'` prepares text for a subword tokenizer. Give the model's own "
            "SentencePiece file, such as en.sp.model, as `tokenizer`."
        )
    if not lowercase:
        raise OptionError("`normalize='ccnet'` always folds case. Leave out `lowercase=False`.")


def _shown(source: str) -> str:
    """A tokenizer's file goes by its name alone, since its folder is no part of the corpus."""
    return source if source.startswith(HUB) else printable_path(os.path.basename(source))


def given_settings(options: ReadingOptions) -> dict[str, Any]:
    """The settings that were given, by name. Any `order` counts as one."""
    names = {each.name for each in fields(SettingOptions)}
    values = {name: value for name, value in vars(options).items() if name in names}
    given: dict[str, Any] = {name: value for name, value in values.items() if value is not None}
    for name, value in given.items():
        if name == "tokenizer":
            given[name] = str(value)
        elif isinstance(value, str):
            given[name] = unicodedata.normalize("NFC", value)
    return given
