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
from ngramdb.cli.output import Output
from ngramdb.cli.terminal import harmless, note, progress
from ngramdb.commands.declaring import values_of
from ngramdb.commands.modelling import Complete
from ngramdb.errors import NgramdbError
from ngramdb.models.completion import COMPLETIONS
from ngramdb.models.typed_text import insertion


class Listed(Front[list[dict[str, Any]]]):
    """The front end of the prompt's model, which gives its rows as dictionaries."""

    def tables(self, parts: Iterator[pa.Table]) -> list[dict[str, Any]]:
        return [row for part in parts for row in part.to_pylist()]


class Suggestions(Completer):
    """Completes what is typed from a `model` whose front end is `Listed`."""

    def __init__(self, model: Any, options: Complete) -> None:
        self._model, self._options = model, options

    def rows(self, typed: str) -> list[dict[str, Any]]:
        """The suggestions for the text: each `completion` and its `probability`."""
        arguments = values_of(self._options, Complete) | {"typed": typed}
        rows: list[dict[str, Any]] = self._model.complete(**arguments)
        return rows

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        with suppress(NgramdbError):
            half = self._model.half_typed(typed, partial=self._options.partial)
            rules = self._model.settings.rules
            for row in self.rows(typed):
                text = harmless(str(row["completion"]))
                taken_back, added = insertion(text, typed, half, rules)
                chance = f"{row['probability']:.3g}"
                yield Completion(added, -taken_back, display=text, display_meta=chance)


def prompt(model: Any, options: Complete, out: Output) -> None:
    """Offer completions as the user types or, from a pipe, write those of each line to `out`."""
    suggestions = Suggestions(model, options)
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
