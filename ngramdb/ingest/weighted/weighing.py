"""Find the weights of the records that an ingest reads."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ngramdb.errors import InputError, OptionError, did_you_mean
from ngramdb.formats.metadata import field_name
from ngramdb.formats.records.records import Records, holder_of, text_column_of
from ngramdb.formats.records.weights import weights_of
from ngramdb.formats.registry import JSON_LINES, reader_for
from ngramdb.runtime.files.options import NONE
from ngramdb.runtime.files.reading import File
from ngramdb.text.input import Input

_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|summe|gesamt|totale):?")


@dataclass(frozen=True)
class Weighing:
    """How one ingest weighs its records."""

    column: str | None  # With none, each record counts once.
    # Columns that gave the corpus weights before. To pass over one by mistake could not be undone.
    expected: Collection[str] = ()
    _sums: dict[int, int] = field(default_factory=dict)  # Of each file's weights so far.

    @classmethod
    def choose(cls, weight_column: str | None, earlier: Collection[str]) -> "Weighing":
        """From the option `weight_column`, and the columns that `earlier` ingests named."""
        if weight_column is None:
            return cls(None, earlier)
        column = field_name(weight_column)
        if not column:
            raise OptionError("`weight_column` needs a field's name.")
        return cls(None if column == NONE else column)

    def check(self, given: Input, files: list[File]) -> None:
        """Refuse to weigh the `given` text, or any of its `files`, if it has no records."""
        if self.column is None:
            return
        if given.paths is None and given.frame is None:
            raise OptionError("`weight_column` needs records: a table's file, or a frame.")
        for file in files:
            if not reader_for(file).records:
                raise OptionError(
                    f"`weight_column` needs records, but {file} is read as running text. If it is "
                    "a table, give it a header and an extension such as .tsv or .csv. If it is "
                    "text, add it in an ingest of its own."
                )

    def weights(self, file: File, run: Records) -> Sequence[int]:
        """The weight of each record in a `run` of the `file`, or none if each counts once."""
        names = list(run.columns)
        if self.column is None:
            for column in self.expected:
                if column != text_column_of(file) and holder_of(column, names):
                    raise OptionError(
                        f"{run.origins[0]} has a field '{column}', from which the corpus took "
                        f"weights before.\nGive `weight_column={column!r}`, or "
                        f"`weight_column={NONE!r}` to count each record once."
                    )
            return ()
        if self.column == text_column_of(file):
            raise OptionError(f"'{self.column}' cannot hold both the text and the weight.")
        if not holder_of(self.column, names):
            # In JSON this may be one record's fault, which `skip_bad` may pass over.
            error = InputError if file.suffix in JSON_LINES.suffixes else OptionError
            raise error(
                f"{run.origins[0]} has no weight, as it has no field '{self.column}'."
                f"{did_you_mean(self.column, names)}\n"
                f"Its fields are: {', '.join(name[:40] for name in names[:20])}."
            )
        weights = weights_of(run.values(self.column), self.column, run.origins)
        self._refuse_row_of_totals(file, run, weights)
        return weights

    def _refuse_row_of_totals(self, file: File, run: Records, weights: list[int]) -> None:
        """A report may end in a row called Total, which would become the commonest query."""
        above = self._sums.get(id(file), 0)
        for row, weight in enumerate(weights):
            if weight == above > 0:
                [text] = run.part(slice(row, row + 1)).texts(text_column_of(file))
                if _TOTAL.fullmatch(text.strip()):
                    raise InputError(
                        f"{run.origins[row]} is a row of totals, as its weight is the sum of those "
                        "above. Delete it, or give `skip_bad=True`."
                    )
            above += weight
        self._sums[id(file)] = above
