"""Read an ARPA file into a corpus that holds a fixed model."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ngramdb.commands.groups import SettingOptions
from ngramdb.errors import InputError
from ngramdb.ingest.importing import imported_corpus
from ngramdb.runtime.arrays import Ints, as_numpy
from ngramdb.runtime.calls import report
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_ORDER
from ngramdb.runtime.prefetch import prefetch
from ngramdb.store import catalogue
from ngramdb.store.catalogue import ARPA, Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import ABSENT, END, NONE, UNKNOWN, columns, key, storage_order
from ngramdb.store.tables import ARPA_LINES
from ngramdb.store.vocabulary import add_words, look_up
from ngramdb.text.ngram_files.file_words import initial_settings, settled, words_of_file
from ngramdb.text.ngram_files.formats import Lines, read_lines
from ngramdb.text.settings import Settings

_NUMBER = r"(?i)^([-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|-inf(inity)?)$"
_MISSING_UNKNOWN = -100  # KenLM's log10 P(<unk>) for a model that lists none.
_HIGHEST_BACKOFF = 30
_SEARCHED_BYTES = 2**20  # A file with no \data\ line so far in is taken for no model.


def import_arpa(
    session: Session, name: str, file: File, options: SettingOptions, like: Settings | None = None
) -> Entry:
    """Make the corpus. It reads text as the `options` say or, if given, `like` another."""
    with session.transaction():
        entry = catalogue.create(session, name, initial_settings(options, like), kind=ARPA)
        loader = _Loader(session, entry, str(file))
        for n, lines in _sections(file):
            report("Reading", file.bytes_read / file.size if file.size else None)
            if lines is None:
                loader.finish_section(n)
            else:
                loader.add(n, lines)
        entry = imported_corpus.settle(
            session, entry, settled(loader.settings, options, loader.order, loader.has_markers)
        )
        ARPA_LINES.delete(session, entry, f"n > {entry.order}")
        return catalogue.save_with_totals(session, entry)


def _lines_of(file: File) -> Iterator[Lines]:
    """A file that is no model is called that, since naming an encoding would not help it."""
    try:
        yield from read_lines(file)
    except InputError:
        if not file.is_regular:
            raise
        with file.binary() as binary:
            start = binary.read(_SEARCHED_BYTES)
        # Without its zero bytes, ASCII in UTF-16 is plain ASCII.
        if b"\\data\\" in start.replace(b"\0", b"").lower():
            raise
        raise _not_arpa(file) from None


def _not_arpa(file: File) -> InputError:
    return InputError(
        f"{file} is not an ARPA file: it has no \\data\\ line. If it is a compressed one, its name "
        "must say so, as in .arpa.gz."
    )


def _sections(file: File) -> Iterator[tuple[int, Lines | None]]:
    """Each order's lines, a part at a time, then None. The file's outline is checked here."""
    sizes: list[int] = []
    n, found, last = -1, 0, 0  # Order -1 is the text before \data\, and 0 the header.
    for lines in prefetch(_lines_of(file)):
        marks = np.flatnonzero(as_numpy(pc.starts_with(lines.text, "\\"))).tolist()
        for first, stop in zip([-1, *marks], [*marks, len(lines.text)], strict=True):
            if first >= 0:
                mark, where = lines.text[first].as_py(), f"{file}, line {lines.numbers[first]}"
                if n < 0:
                    n += mark.lower() == "\\data\\"
                else:
                    if n and found != sizes[n - 1]:
                        raise InputError(
                            f"{where}: the header promises {sizes[n - 1]} {n}-grams, but the "
                            f"section that ends here has {found}."
                        )
                    expected = f"\\{n + 1}-grams:" if n < len(sizes) else "\\end\\"
                    if not sizes or not sizes[0]:
                        raise InputError(f"{where}: the header promises no 1-grams.")
                    if mark.lower() != expected:
                        raise InputError(
                            f"{where}: expected '{expected}', but found '{mark[:80]}'."
                        )
                    if n:
                        yield n, None
                    if n == len(sizes):
                        return
                    n, found = n + 1, 0
            body = lines[first + 1 : stop]
            if n < 0:
                body.refuse(
                    pc.match_substring_regex(body.text, r"^[iq]ARPA\b"),
                    "this is IRSTLM's own format, which compile-lm --text=yes turns into ARPA",
                )
            elif n == 0:
                _read_header(body, sizes)
            elif n > 0 and len(body.text):
                found += len(body.text)
                yield n, body
        last = int(lines.numbers[-1]) if len(lines.numbers) else last
    if n < 0:
        raise _not_arpa(file)
    raise InputError(f"{file}, line {last}: the file is truncated; it ends before \\end\\.")


def _read_header(lines: Lines, sizes: list[int]) -> None:
    for index, line in enumerate(lines.text.to_pylist()):
        match = re.fullmatch(r"(?i)ngram\s+([0-9]{1,9})\s*=\s*([0-9]{1,18})", line)
        here = lines[index : index + 1]
        if match is None or int(match[1]) != len(sizes) + 1:
            return here.refuse(np.array([True]), f"expected 'ngram {len(sizes) + 1}=COUNT'")
        here.refuse(np.array([len(sizes) == MAX_ORDER]), f"the highest order is {MAX_ORDER}")
        sizes.append(int(match[2]))


class _Loader:
    def __init__(self, session: Session, entry: Entry, origin: str) -> None:
        self._session, self._entry, self._origin = session, entry, origin
        self.settings = entry.settings
        self.order = 0
        self.has_markers = False
        self._unigrams: list[pa.Table] = []
        self._start_section(1)

    def add(self, n: int, lines: Lines) -> None:
        fields, offsets = lines.fields()
        starts, sizes = offsets[:-1], np.diff(offsets)
        lines.refuse(
            (sizes != n + 1) & (sizes != n + 2),
            f"expected a log probability, a {n}-gram and perhaps a back-off weight",
        )
        probability = _numbers(lines, fields.take(starts), "log probability")
        lines.refuse(probability > 0, "a log probability cannot be positive")
        given = pc.if_else(pa.array(sizes == n + 2), fields.take(offsets[1:] - 1), "0")
        backoff = _numbers(lines, given, "back-off weight")
        lines.refuse(backoff > _HIGHEST_BACKOFF, f"a back-off weight is above {_HIGHEST_BACKOFF}")

        numbers = {"line": lines.numbers, "probability": probability, "backoff": backoff}
        if n == 1:  # Ids wait until all the words are known.
            self._unigrams.append(pa.table(numbers | {"word": fields.take(starts + 1)}))
            return
        words = pc.dictionary_encode(fields.take((starts + np.arange(n, 0, -1)[:, None]).ravel()))
        ids = look_up(self._session, "file_words", words.dictionary)[as_numpy(words.indices)]
        ids = ids.reshape(n, -1)
        lines.refuse((ids == ABSENT).any(axis=0), "a word is not among the 1-grams")
        self._insert(numbers | dict(zip(key(n), ids, strict=True)))

    def finish_section(self, n: int) -> None:
        session, names = self._session, columns(key(n))
        if n == 1:
            self._load_unigrams(pa.concat_tables(self._unigrams))
        repeated = session.rows(
            f"""SELECT max(line), min(line) FROM section GROUP BY {names} HAVING count(*) > 1
            ORDER BY ALL LIMIT 1"""
        )
        if repeated:
            again, first = repeated[0]
            raise InputError(
                f"{self._origin}, line {again}: the {n}-gram of line {first} is repeated."
            )
        unused = "".join(f"{NONE} AS {w}, " for w in key(MAX_ORDER)[n:])
        select = f"""SELECT {n} AS n, {names}, {unused}probability, backoff
            FROM section
            ORDER BY {columns(storage_order(n))}"""
        ARPA_LINES.insert(session, self._entry, select)
        self.order = n
        self._start_section(n + 1)

    def _start_section(self, n: int) -> None:
        self._session.temporary(
            "section",
            f"""SELECT 0::BIGINT AS line, 0e0 AS probability, 0e0 AS backoff,
            {columns(f"0 AS {w}" for w in key(n))} LIMIT 0""",
        )

    def _insert(self, rows: dict[str, object]) -> None:
        self._session.run("INSERT INTO section BY NAME FROM parsed", parsed=pa.table(rows))

    def _load_unigrams(self, rows: pa.Table) -> None:
        listed = pc.dictionary_encode(rows["word"].combine_chunks())
        ids = self._add_words(listed.dictionary)
        self._session.temporary(
            "file_words", "FROM listed", listed=pa.table({"id": ids, "word": listed.dictionary})
        )
        self._insert(
            {name: rows[name] for name in ("line", "probability", "backoff")}
            | {"w0": ids[as_numpy(listed.indices)]}
        )
        if UNKNOWN not in ids:
            self._session.run(f"INSERT INTO section VALUES (0, {_MISSING_UNKNOWN}, 0, {UNKNOWN})")
        self.has_markers = END in ids

    def _add_words(self, listed: pa.Array) -> Ints:
        found = words_of_file(listed, 1, self._origin, SettingOptions(), self.settings)
        self.settings = found.settings
        return add_words(self._session, self._entry, found.words.take(found.ids))


def _numbers(lines: Lines, fields: pa.Array, what: str) -> NDArray[np.float64]:
    lines.refuse(
        pc.invert(pc.match_substring_regex(fields, _NUMBER)), f"the {what} is not a number"
    )
    return as_numpy(fields.cast(pa.float64())).clip(-999, None)
