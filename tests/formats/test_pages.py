"""Web pages and books give the text that a browser shows."""

import random
import unicodedata
from html import escape

import pytest

from ngramdb import InputError
from tests.corpora import sentences_of, write
from tests.documents import epub, zipped

XHTML = "application/xhtml+xml"


def read(db, name, content, **options):
    db.ingest("c", write(name, content), sentences="lines", **options)
    return sentences_of(db, "c")


def book(pages, items, spine, guide=""):
    package = f"<package><manifest>{items}</manifest><spine>{spine}</spine>{guide}</package>"
    container = '<container><rootfile full-path="p.opf"/></container>'
    return zipped({"META-INF/container.xml": container, "p.opf": package} | pages)


def item(name, media_type=XHTML, more=""):
    return f'<item id="{name}" href="{name}" media-type="{media_type}" {more}/>'


def spine_of(*names):
    return "".join(f'<itemref idref="{name}"/>' for name in names)


@pytest.mark.parametrize(
    "page",
    [
        "<nav><div><a href=/>Home</a></nav><p>Our story",
        "<embed src=tune.mid hidden=true><p>Our story",
        "<nav><main>Our story</main>",
        '<script src="a.js"/><p><span class="pagenum"/>Our story',
        "<script>write('<script src=a />'); no()</script>Our story",
        "<body hidden><p style='--display:none'>Our story<p style='DISPLAY: None'>no",
    ],
)
def test_an_element_that_is_left_out_does_not_take_the_page_with_it(db, page):
    assert read(db, "a.html", page) == ["Our story"]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<ruby><rb>大<rt>おお<rb>阪<rt>さか</ruby>へ", ["大阪へ"]),
        ("one<nav><a href=/>menu</a></nav>two<div hidden>no</div>three", ["one", "two", "three"]),
        ("one<video>no</video>two<select><option>no</select>three", ["one two three"]),
        ("one<a role=doc-noteref>1</a>two<sup class=reference>2</sup>.", ["one two."]),
        ("har<span class=pagenum>12</span>bo<del>w</del>ur", ["harbour"]),
        ("<noscript><p>A post</p></noscript>", ["A post"]),
        ("<button>Why?</button><button>How?</button>", ["Why?", "How?"]),
        ("<details><summary>More</summary>Here</details>", ["More", "Here"]),
        ("<svg><title>Icon</title><text>A<tspan dy=9>map</tspan></text></svg>", ["A map"]),
        ("if<math><mi>x</mi><mi>y</mi><annotation>xy</annotation></math>is", ["if x y is"]),
    ],
)
def test_only_what_is_not_running_text_is_left_out_and_no_words_fuse(db, page, expected):
    assert read(db, "a.html", page) == expected


@pytest.mark.parametrize(
    ("head", "text", "encoding"),
    [
        ('<meta http-equiv=content-type content="text/html; charset=koi8-r">', "Море", "koi8-r"),
        ("<meta charset=iso-8859-1>", "“Café”", "cp1252"),
        ("<meta charset=gb2312>", "朱镕基", "gbk"),
        ("<meta charset=shift_jis>", "髙橋", "cp932"),
        ("<meta charset=iso-2022-jp>", "大阪", "iso-2022-jp"),
        ('<?xml version="1.0" encoding="iso-8859-2"?>', "Łódź", "iso-8859-2"),
        ("<meta charset=windows-1252>", "Café", "utf-8"),
        ("<meta charset=windows-1252>", "Café", "utf-8-sig"),
        ("<meta charset=windows-1252>", "Café", "utf-16"),
    ],
)
@pytest.mark.parametrize("name", ["a.html", "a.epub"])
def test_a_page_is_read_as_it_declares_unless_its_bytes_show_otherwise(
    db, name, head, text, encoding
):
    page = f"{head}<p>{text}</p>".encode(encoding)
    assert read(db, name, epub({"a": page}) if name == "a.epub" else page) == [text]


def test_a_named_encoding_overrules_the_declared_one(db):
    page = "<meta charset=windows-1252>Море".encode("cp1251")
    assert read(db, "a.html", page, encoding="cp1251") == ["Море"]


@pytest.mark.parametrize("label", ["utf-8", "utf-16", "shift_jis", "unheard-of"])
def test_bytes_that_do_not_fit_the_encoding_are_refused(db, label):
    page = f"<meta charset={label}>".encode() + b"caf\xe9 "
    with pytest.raises(InputError, match="encoding"):
        read(db, "a.html", page)
    with pytest.raises(InputError, match="one is neither UTF-8"):
        read(db, "a.epub", epub({"one": page}))


@pytest.mark.parametrize(
    ("make_page", "cause"),
    [
        (lambda: "<div>" * 5000, "limit of 4,096 levels"),
        (lambda: "<div>" * 500_000 + "</div>" * 500_000, "limit of 4,096 levels"),
        (lambda: "<table><td>" * 100_000, "limit of 4,096 levels"),
        (lambda: "".join(f"<p><b id={i}>a" for i in range(50_000)), "limit of 2,000,000 elements"),
        (lambda: b"a " * 2**25 + b"a", "limit of 64 MiB"),
    ],
)
def test_a_page_past_a_limit_is_refused(db, make_page, cause):
    with pytest.raises(InputError, match=cause):
        read(db, "a.html", make_page())


@pytest.mark.parametrize("line", ["<p><font size=2>a", "<p><span>a</p>", "<tr><td><b id={}>a"])
def test_an_old_page_that_closes_no_tags_is_read(db, line):
    page = "<table>" * ("<tr>" in line) + "".join(line.format(i) for i in range(6000))
    assert read(db, "a.html", page) == ["a"] * 6000


@pytest.mark.parametrize(
    "page",
    [
        "<html><p>salt <![CDATA[& <sea>]]></p></html>",
        "<p>salt&nbsp;<![CDATA[& <sea>]]><p><!-- <![CDATA[ -->",
        '<!DOCTYPE html [<!ENTITY it "salt">]><html>&it;&nbsp;&amp; &lt;sea></html>',
        '<h:p xmlns:h="urn:h"><h:style>no</h:style><h:i hidden=""/>salt &amp; &lt;sea></h:p>',
    ],
)
@pytest.mark.parametrize("name", ["a.xhtml", "a.epub"])
def test_xhtml_is_read_as_xml_even_if_it_is_ill_formed(db, name, page):
    assert read(db, name, epub({"a": page}) if name == "a.epub" else page) == ["salt & <sea>"]


def test_xhtml_resolves_no_outside_entity(db):
    address = write("secret.txt", "swordfish")
    with pytest.raises(InputError, match=r"[Ee]ntity"):
        read(db, "a.xhtml", f'<!DOCTYPE p [<!ENTITY e SYSTEM "{address}">]><p>see &e;</p>')


def test_any_text_survives_being_written_as_xhtml(db):
    chance = random.Random(0)
    parts = ["a", "é", "<b/>", "&amp;", "<!--", "-->", "</p>", "<script>"]
    lines = ["x" + "".join(chance.choices(parts, k=5)) for _ in range(200)]
    written = (chance.choice([escape(line), f"<![CDATA[{line}]]>"]) for line in lines)
    assert read(db, "a.xhtml", "".join(f"<p>{each}</p>" for each in written)) == lines


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_pages_name_may_be_utf_8_that_the_archive_does_not_mark(db, form):
    name = unicodedata.normalize(form, "été").encode()
    blank = "#" * len(name)
    content = book({blank: "Summer"}, item("été"), spine_of("été"))
    assert read(db, "a.epub", content.replace(blank.encode(), name)) == ["Summer"]


@pytest.mark.parametrize(
    ("more", "guide"),
    [('properties="nav"', ""), ("", '<guide><reference type="toc" href="a#top"/></guide>')],
)
def test_a_chapter_that_shares_a_page_with_the_contents_is_kept(db, more, guide):
    page = '<p>1. <a href="#one">The Sea</a></p><p><a href="b">Ann</a> set sail.</p>'
    content = book({"a": page}, item("a", more=more), spine_of("a"), guide)
    assert read(db, "a.epub", content) == ["Ann set sail."]


def test_a_book_gives_its_drawings_fallbacks_and_asides_and_names_what_it_cannot(db, caplog):
    pages = {"a": "<svg><text>Drawn</text></svg>", "b": "", "c": "Told", "d": "", "f": "Aside"}
    items = item("a", "image/svg+xml") + item("b", "image/png", 'fallback="c"') + item("c")
    items += item("d", "image/png", 'fallback="d"') + item("e") + item("f")
    spine = spine_of(*"abde") + '<itemref idref="f" linear="no"/>'
    assert read(db, "a.epub", book(pages, items, spine)) == ["Drawn", "Told", "Aside"]
    assert "lacks: 'e'" in caplog.text and "not read: 'd'" in caplog.text


def test_a_book_with_none_of_its_pages_is_refused(db):
    with pytest.raises(InputError, match=r"damaged.*lacks a"):
        read(db, "a.epub", book({}, item("a"), spine_of("a")))
