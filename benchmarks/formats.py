"""A text in each format: `write TEXT FOLDER` makes them; `read FILE` runs the library alone."""

import json
import re
import sys
import textwrap
import zipfile
from html import escape
from pathlib import Path

SUFFIXES = "docx odt epub html xml pdf srt xlsx json conllu zip txt.zst"


def write(text, folder):
    import pyarrow as pa

    from tests.documents import docx, epub, odt, pdf, xlsx, zipped

    paragraphs = [" ".join(each.split()) for each in text.read_text("utf-8").split("\n\n")]
    paragraphs = [re.sub(r"[\0-\x1f]", "", each) for each in paragraphs if each]
    plain, escaped = "\n\n".join(paragraphs), [escape(each, False) for each in paragraphs]
    pages = [[f"<p>{each}</p>" for each in escaped[i : i + 99]] for i in range(0, len(escaped), 99)]
    body = "".join(each for page in pages for each in page)
    lines = [line for each in paragraphs for line in [*textwrap.wrap(each, 72), ""]]
    printed = [
        re.sub(r"([()\\])", r"\\\1", line.encode("ascii", "ignore").decode()) for line in lines
    ]

    def runs(paragraph):  # Word parts a paragraph wherever its style or its edits change.
        parts = re.findall(r"(?:\S+ ?){1,12}", paragraph)
        return "".join(f"<w:r><w:rPr><w:i/></w:rPr><w:t>{each}</w:t></w:r>" for each in parts)

    def sentence(words):
        rows = (f"{i}\t{w}\t{w.lower()}\tX" + "\t_" * 6 + "\n" for i, w in enumerate(words, 1))
        return f"# text = {' '.join(words)}\n{''.join(rows)}\n"

    contents = {
        "txt": plain,
        "txt.zst": pa.compress(plain.encode(), "zstd", asbytes=True),
        "zip": zipped({"a.txt": plain}),
        "docx": docx("".join(f"<w:p>{runs(each)}</w:p>" for each in escaped)),
        "odt": odt("".join(f"<t:p>{each}</t:p>" for each in escaped)),
        "epub": epub({f"{i}.xhtml": "".join(page) for i, page in enumerate(pages)}),
        "html": f"<html><body>{body}</body></html>",
        "xml": f"<TEI><text>{body}</text></TEI>",
        "json": json.dumps([{"n": i, "text": each} for i, each in enumerate(paragraphs)]),
        "srt": "".join(
            f"{i}\n00:00:01,000 --> 00:00:02,000\n{line}\n\n"
            for i, line in enumerate(lines)
            if line
        ),
        "pdf": pdf(
            [
                [(750 - 12 * i, 10, line) for i, line in enumerate(printed[first : first + 56])]
                for first in range(0, len(printed), 56)
            ]
        ),
        "conllu": "".join(
            sentence(words)
            for each in re.split(r"(?<=[.!?])\s+", plain)
            if (words := re.findall(r"\w+|\S", each))
        ),
    }
    for suffix, content in contents.items():
        (folder / f"a.{suffix}").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
    xlsx(folder / "a.xlsx", one=[("n", "text"), *((i, f" {p}") for i, p in enumerate(paragraphs))])
    for count in (1_000, 10_000):
        many = {f"{i}.txt": f"{i} {paragraphs[i % len(paragraphs)]}" for i in range(count)}
        (folder / f"{count}.zip").write_bytes(zipped(many))
        (folder / str(count)).mkdir(exist_ok=True)
        for name, each in many.items():
            content = docx(f"<w:p>{runs(escape(each, False))}</w:p>")
            (folder / str(count) / f"{name}.docx").write_bytes(content)


def read(path):
    """The least that gets the text, or the cells, out of a file."""
    kind = path.suffix[1:]
    if kind in ("docx", "odt", "epub", "html", "xml"):
        from lxml import etree

        parse = etree.HTML if kind in ("epub", "html") else etree.XML
        parts = [path.read_bytes()] if kind in ("html", "xml") else members(path)
        return ["".join(parse(each).itertext()) for each in parts]
    if kind == "pdf":
        import pypdfium2

        return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path)]
    if kind == "xlsx":
        from python_calamine import CalamineWorkbook

        return CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()
    if kind == "conllu":
        import conllu

        with open(path, encoding="utf-8") as file:
            return sum(map(len, conllu.parse_incr(file, ("id", "form", "lemma", "upos"))))
    if kind == "zst":
        import pyarrow as pa

        return pa.input_stream(path).read()
    readers = {"json": lambda path: json.loads(path.read_bytes()), "zip": members}
    return readers.get(kind, Path.read_bytes)(path)


def members(path):
    with zipfile.ZipFile(path) as archive:
        return [archive.read(name) for name in archive.namelist()]


if __name__ == "__main__":
    {"write": write, "read": read}[sys.argv[1]](*map(Path, sys.argv[2:]))
