"""The interactive prompt of `complete`."""

import math
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from ngramdb.api.front import Front
from ngramdb.api.methods import OnStore
from ngramdb.api.model import Model
from ngramdb.cli.output import Output
from ngramdb.cli.terminal import harmless, note, progress
from ngramdb.errors import NgramdbError
from ngramdb.models.completion import COMPLETIONS, rest_of


class _Listed(Front[list[dict[str, Any]]]):
    def tables(self, parts: Iterator[pa.Table]) -> list[dict[str, Any]]:
        return [row for part in parts for row in part.to_pylist()]


class Suggestions(Completer):
    def __init__(self, model: Model[Any], words: int, limit: int, partial: bool) -> None:
        self._model: Model[list[dict[str, Any]]] = Model(
            OnStore(model._store, _Listed()), model._recipe
        )
        self._words, self._limit, self._partial = words, limit, partial

    def rows(self, typed: str) -> list[dict[str, Any]]:
        return self._model.complete(
            typed, words=self._words, limit=self._limit, partial=self._partial
        )

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        with suppress(NgramdbError):
            half = self._model.half_typed(typed, partial=self._partial)
            rules = self._model.settings.rules
            for row in self.rows(typed):
                text = harmless(str(row["completion"]))
                rest = rest_of(text, typed, half, rules)
                yield Completion(rest, display=text, display_meta=f"{row['probability']:.3g}")


def prompt(model: Model[None], out: Output, words: int, limit: int, partial: bool) -> None:
    suggestions = Suggestions(model, words, limit, partial)
    if not sys.stdin.isatty():  # Each line of a pipe is one typed text.
        answers = (
            pa.Table.from_pylist(suggestions.rows(line.rstrip("\r\n")), COMPLETIONS)
            for line in sys.stdin
        )
        for parts in [answers] if out.is_file else ([each] for each in answers):
            out.tables(iter(parts))
        return
    suggestions.rows("")  # Bad options are refused now, and the first keystroke is quick.
    note("Type a sentence. Tab takes a suggestion, Enter starts again, and Ctrl-D ends.")
    progress.clear()
    progress.quiet_until = math.inf
    session: PromptSession[str] = PromptSession(
        "> ", completer=suggestions, complete_while_typing=True, complete_in_thread=True
    )
    buffer = session.default_buffer
    typed_before = [""]

    def follow_deletion(_: object) -> None:
        # prompt_toolkit looks again only when text is added.
        if len(buffer.text) < len(typed_before[0]):
            buffer.start_completion()
        typed_before[0] = buffer.text

    buffer.on_text_changed += follow_deletion
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            session.prompt(pre_run=buffer.start_completion)
