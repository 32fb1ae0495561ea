"""What must be known of a workbook before calamine loads it, and what calamine does not tell.

calamine makes room for every empty cell, copies a shared string for each cell that uses it, and
ends the process if memory runs out. The XML is only searched here, as parsing it costs far more.
"""

import mmap
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise
from posixpath import basename

from ngramdb.errors import InputError
from ngramdb.formats.documents.packages import elements
from ngramdb.runtime.files.archives import open_zip
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_SHEET_CELLS, MAX_SHEET_TEXT_BYTES

_BYTES_AT_ONCE = 2**20
_BYTES_PER_CELL = 40  # Of calamine's grid, filled or not.
_STRINGS_PART = re.compile(rb"<(?:\w+:)?sst[\s>]")
_STRING = re.compile(rb"<(?:\w+:)?si[\s>/]")
_STRING_MARKUP = len(b"<si><t></t></si>")
_STRING_USE = re.compile(rb"""=\s*["']s["'][^<>]*(?<!/)>(?:\s*<(?:\w+:)?v>([0-9]{1,9})<)?""")
_CELL_START = re.compile(rb"<(?:\w+:)?c[\s>]")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c (?:[^<>]*? )??r="([A-Z]{1,3})([0-9]{1,7})"[^<>]*(?<!/)>')
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s>/]")
_CELL_WITHOUT_VALUE = re.compile(
    rb"<(?:\w+:)?c\b([^<>]*)>\s*<(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</(?:\w+:)?f>)\s*"
    rb"(<(?:\w+:)?v\s*(?:/>|></(?:\w+:)?v>)\s*)?</(?:\w+:)?c>"
)
_ADDRESS = re.compile(rb'\br="(\w+)"')
_HIDDEN_ROW = re.compile(rb'row [^<>]*hidden="(?:1|true)"')


@dataclass
class SheetSurvey:
    """What one sheet's XML shows. `unsaved` is the first cell whose formula has no value."""

    unsaved: str | None = None
    hidden_rows: int = 0
    has_merged_cells: bool = False
    height: int = 0
    columns: set[bytes] = field(default_factory=lambda: {b"A"})
    text_bytes: int = 0

    @property
    def last_column(self) -> bytes:
        """Its letters."""
        return max(self.columns, key=lambda letters: (len(letters), letters))

    @property
    def cells(self) -> int:
        """How many there are from A1 to the last, filled or not."""
        width = reduce(lambda number, letter: 26 * number + letter - 64, self.last_column, 0)
        return self.height * width


def survey(file: File) -> dict[str, SheetSurvey]:
    """Refuse a workbook that is past a limit, or else give its sheets' surveys by their names."""
    parts: dict[str, SheetSurvey] = {}
    cells = text_bytes = 0
    with open_zip(file) as archive:
        members = archive.infolist()
        sizes = [size for member in members for size in _string_sizes(file, archive, member)]
        for member in members:
            part = _surveyed(archive, member, sizes)
            cells, text_bytes = cells + part.cells, text_bytes + part.text_bytes
            if cells > MAX_SHEET_CELLS:
                raise InputError(
                    f"{file} reaches to cell {part.last_column.decode()}{part.height}, past the "
                    f"limit of {MAX_SHEET_CELLS:,} cells. Delete any stray cells, or save it as "
                    "CSV."
                )
            check_text(file, text_bytes)
            parts[member.filename] = part
        xml_bytes = sum(each.file_size for each in members if each.filename.endswith(".xml"))
        _check_memory(file, 2 * xml_bytes + text_bytes + _BYTES_PER_CELL * cells)
        return _by_sheet(file, archive, parts)


def check_text(file: File, size: int) -> None:
    """Refuse the `file` if `size`, the bytes of text that it stands for, is past the limit."""
    if size > MAX_SHEET_TEXT_BYTES:
        raise InputError(
            f"{file} has more than the limit of {MAX_SHEET_TEXT_BYTES >> 20} MiB of text, "
            "counting a shared string or a merged cell for each cell that shows it. Save it as CSV."
        )


def _check_memory(file: File, size: int) -> None:
    try:
        mmap.mmap(-1, size + 1).close()  # This only reserves addresses, which a cap refuses.
    except OSError:
        raise InputError(
            f"{file} needs about {size >> 20:,} MiB of memory, which this process cannot have. "
            "Save it as CSV."
        ) from None


def _string_sizes(file: File, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> list[int]:
    """The bytes of each shared string, if the member is the part that holds them."""
    with archive.open(member) as binary:
        if not _STRINGS_PART.search(binary.read(2**12)):
            return []
    check_text(file, member.file_size)
    starts: list[int] = []
    offset = 0
    for data in _pieces(archive, member, _STRING):
        starts += [offset + found.start() for found in _STRING.finditer(data)]
        offset += len(data)
    return [max(0, end - start - _STRING_MARKUP) for start, end in pairwise([*starts, offset])]


def _surveyed(archive: zipfile.ZipFile, member: zipfile.ZipInfo, sizes: list[int]) -> SheetSurvey:
    part, longest = SheetSurvey(), None
    for data in _pieces(archive, member, _CELL_START):
        if filled := _FILLED_CELL.findall(data):
            columns, rows = zip(*filled, strict=True)
            part.columns.update(columns)
            part.height = max(part.height, *map(int, set(rows)))
        for index, uses in Counter(_STRING_USE.findall(data) if sizes else ()).items():
            if index and int(index) < len(sizes):
                part.text_bytes += uses * sizes[int(index)]
            else:  # It is written in an unusual way, and may be any of them.
                longest = max(sizes) if longest is None else longest
                part.text_bytes += uses * longest
        if b"hidden=" in data:
            part.hidden_rows += len(_HIDDEN_ROW.findall(data))
        part.has_merged_cells |= b"mergeCell" in data
        if part.unsaved is None and _FORMULA.search(data):
            part.unsaved = _first_unsaved(data)
    return part


def _first_unsaved(data: bytes) -> str | None:
    for attributes, empty_value in _CELL_WITHOUT_VALUE.findall(data):
        is_empty_string = empty_value and b't="str"' in attributes
        if not is_empty_string:
            address = _ADDRESS.search(attributes)
            return f"cell {address[1].decode()}" if address else "a cell"
    return None


def _pieces(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, start: re.Pattern[bytes]
) -> Iterator[bytes]:
    """A member's bytes, cut where an element has its `start`, so that none is cut in two."""
    held: list[bytes] = []
    with archive.open(member) as binary:
        while data := binary.read(_BYTES_AT_ONCE):
            found = start.search(data)
            # A picture has no such place, and must not be held whole.
            cut = found.start() if found else max(0, len(data) - 2**12)
            if held:
                yield b"".join([*held, data[:cut]])
            held = [data[cut:] if held else data]
    yield b"".join(held)


def _by_sheet(
    file: File, archive: zipfile.ZipFile, parts: dict[str, SheetSurvey]
) -> dict[str, SheetSurvey]:
    def listed(name: str) -> list[tuple[str, dict[str, str]]]:
        paths = [path for path in parts if _file_name(path) == name]
        return elements(file, archive, paths[0]) if paths else []

    by_file_name = {_file_name(path): part for path, part in parts.items()}
    targets = {
        attributes.get("Id"): _file_name(attributes.get("Target", ""))
        for _, attributes in listed("workbook.xml.rels")
        if attributes.get("Type", "").endswith("/worksheet")
    }
    return {
        attributes.get("name", ""): by_file_name[target]
        for name, attributes in listed("workbook.xml")
        if name == "sheet" and (target := targets.get(attributes.get("id"))) in by_file_name
    }


def _file_name(path: str) -> str:
    return basename(path.replace("\\", "/")).lower()
