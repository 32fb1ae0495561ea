"""CHAT, the transcripts of CHILDES and TalkBank: a document for each utterance."""

import re
from collections.abc import Iterator

from ngramdb.errors import InputError
from ngramdb.formats.chat_codes import spoken_text
from ngramdb.formats.metadata import Metadata
from ngramdb.formats.reader import Document, Reader
from ngramdb.formats.records.records import too_long
from ngramdb.formats.speakers import spelled_sex
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_RECORD_BYTES

# The cells of an `@ID` header, in order.
_ID_CELLS = ("language", "corpus", "speaker", "age", "sex", "group", "ses", "role", "education")
_AGE = re.compile(r"([0-9]{1,3});(?:([0-9]{1,2})(?:\.[0-9]{0,2})?)?")  # Years;months.days
_UTTERANCE = re.compile(r"\*([^\s:]+) ?:(.*)", re.DOTALL)


class _Headers:
    """What the headers so far say of the recording and of each speaker."""

    def __init__(self) -> None:
        self._speakers: dict[str, Metadata] = {}
        self._recording: Metadata = {}

    def take(self, line: str) -> None:
        """Note a `line` that begins with `@`."""
        name, _, value = line.partition(":")
        name, value = name.strip().lower(), " ".join(value.split())
        if name == "@begin":  # Several transcripts may have been joined in one file.
            self._speakers, self._recording = {}, {}
        elif name == "@date" and value:
            self._recording["date"] = value
        elif name == "@participants":
            for code, *rest in filter(None, map(str.split, value.split(","))):
                self._describe(code, {"name": " ".join(rest[:-1]), "role": "".join(rest[-1:])})
        elif name == "@id":
            cells = dict(zip(_ID_CELLS, map(str.strip, value.split("|")), strict=False))
            self._describe(cells.pop("speaker", ""), cells)

    def fields(self, code: str) -> Metadata:
        """The fields of an utterance by the speaker with that `code`."""
        return {"speaker": code} | self._speakers.get(code, {}) | self._recording

    def _describe(self, code: str, cells: dict[str, str]) -> None:
        speaker = self._speakers.setdefault(code, {})
        speaker |= {field: value for field, value in cells.items() if value}
        if "sex" in speaker:
            speaker["sex"] = spelled_sex(speaker["sex"])
        if age := _AGE.fullmatch(speaker.get("age", "")):
            speaker["age_months"] = 12 * int(age[1]) + int(age[2] or 0)


def _utterances(file: File) -> Iterator[Document]:
    headers, size = _Headers(), 0
    for number, line in _tiers(file):
        if line.startswith("@"):
            headers.take(line)
        elif utterance := _UTTERANCE.fullmatch(line):
            fields = headers.fields(utterance[1])
            size += len(str(fields))
            file.expand("fields", size)  # A long header is repeated for each utterance.
            yield Document(fields, [spoken_text(utterance[2]) + "\n"], is_unit=True)
        elif not line.startswith("%"):
            raise InputError(
                f"{file}, line {number} is not CHAT: '{line.strip()[:40]}'. A line begins with @, "
                "with % or with a speaker such as *CHI:, or with a tab if it continues another."
            )


def _tiers(file: File) -> Iterator[tuple[int, str]]:
    """Each line with those that continue it, and its number."""
    held: list[str] = []
    first_number = size = 0
    for number, line in enumerate(file.lines(), 1):
        line = line.removeprefix("\ufeff")
        if not line.strip():
            continue
        is_indented_utterance = line.startswith(" ") and _UTTERANCE.match(line.lstrip())
        if held and (not line[0].isspace() or is_indented_utterance):
            yield first_number, " ".join(held)
            held = []
        if not held:
            first_number, size = number, 0
        held.append(line.strip())
        size += len(line)
        if size > MAX_RECORD_BYTES:
            raise too_long(f"{file}, line {first_number}")
    if held:
        yield first_number, " ".join(held)


READER = Reader(documents=_utterances)
