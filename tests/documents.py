"""Write small documents of each format."""

import io
import tarfile
import zipfile

from tests.corpora import write

WORD_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml"
TYPES = {"html": "text/html", "mht": "message/rfc822", "rtf": "text/rtf", "txt": "text/plain"}


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(members, compression=""):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{compression}") as archive:
        for name, content in members.items():
            data, entry = (
                content.encode() if isinstance(content, str) else content,
                tarfile.TarInfo(name),
            )
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def docx(body, footnotes="", styles="", linked=None, namespace="urn:w"):
    """`linked` has the contents of other parts by their names, which are also their links' ids."""
    parts = {"document": ("document.main", body), "footnotes": ("footnotes", footnotes)}
    if styles:
        parts["styles"] = ("styles", styles)
    types = "".join(
        f'<Override PartName="/word/{name}.xml" ContentType="{WORD_TYPE}.{kind}+xml"/>'
        for name, (kind, _) in parts.items()
    )
    members = {
        f"word/{name}.xml": f'<w:{name} xmlns:w="{namespace}" xmlns:mc="urn:mc">{xml}</w:{name}>'
        for name, (_, xml) in parts.items()
    }
    if linked:
        types += "".join(f'<Default Extension="{s}" ContentType="{t}"/>' for s, t in TYPES.items())
        links = "".join(f'<Relationship Id="{name}" Target="{name}"/>' for name in linked)
        members["word/_rels/document.xml.rels"] = f"<Relationships>{links}</Relationships>"
        members |= {f"word/{name}": content for name, content in linked.items()}
    return zipped({"[Content_Types].xml": f"<Types>{types}</Types>"} | members)


def odt(body, manifest="", styles="", others=None):
    """`styles` are the automatic ones, and `others` has the contents of other parts by name."""
    content = (
        '<o:document-content xmlns:o="urn:o" xmlns:t="urn:t">'
        f"<o:automatic-styles>{styles}</o:automatic-styles><o:text>{body}</o:text>"
    )
    return zipped(
        {
            "META-INF/manifest.xml": f"<manifest>{manifest}</manifest>",
            "content.xml": f"{content}</o:document-content>",
        }
        | (others or {})
    )


def epub(pages, **others):
    """`pages` are by their names, in reading order."""
    items = "".join(f'<item id="i{i}" href="{name}"/>' for i, name in enumerate(pages))
    spine = "".join(f'<itemref idref="i{i}"/>' for i in range(len(pages)))
    return zipped(
        {f"book/{name.replace('%20', ' ')}": pages[name] for name in sorted(pages)}
        | {"META-INF/container.xml": '<container><rootfile full-path="book/p.opf"/></container>'}
        | {"book/p.opf": f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>"}
        | {f"META-INF/{name}.xml": xml for name, xml in others.items()}
    )


def pdf(pages, trailer="", rotation=0, matrix="1 0 0 1 0 0"):
    """Each page is a list of (height above its foot, size of type, text)."""
    kids = " ".join(f"{4 + 2 * i} 0 R" for i in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Courier>>",
    ]
    for lines in pages:
        shown = f"{matrix} cm " + "".join(
            f"BT/F {size} Tf 72 {y} Td({text})Tj ET\n" for y, size, text in lines
        )
        objects += [
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>"
            f"/Rotate {rotation}/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(shown)}>>stream\n{shown}endstream",
        ]
    text, places = "%PDF-1.4\n", ""
    for number, each in enumerate(objects, 1):
        places += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{each}\nendobj\n"
    size = len(objects) + 1
    return (
        f"{text}xref\n0 {size}\n0000000000 65535 f \n{places}"
        f"trailer<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{len(text)}\n%%EOF\n"
    ).encode()


def xlsx(name, **sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    packed = io.BytesIO()
    book.save(packed)
    return write(name, packed.getvalue())
