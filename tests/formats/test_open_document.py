"""An OpenDocument text gives the text that it shows."""

import pytest

from tests.corpora import sentences_of, write
from tests.documents import odt

COMMON_STYLES = """<styles><style name="Secret" family="text">
    <text-properties display="none"/></style></styles>"""
STYLES = """<style name="T1" family="text" parent-style-name="Secret"/>
    <style name="T2" family="text" parent-style-name="Secret"><text-properties display="true"/>
    </style><style name="P1" family="paragraph"><text-properties display="none"/></style>
    <date-style><text>of</text></date-style>"""
CHART = """<chart><title><p>Catch</p></title><table-cell value-type="string"><p>North</p>
    </table-cell><table-cell value-type="float"><p>4.3</p></table-cell></chart>"""


def read(db, body):
    others = {"styles.xml": COMMON_STYLES, "Object 1/content.xml": CHART}
    db.ingest("c", write("a.odt", odt(body, styles=STYLES, others=others)))
    return sentences_of(db, "c")


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        ("<line><title>Line 1</title><desc>A rule</desc><t:p/></line>", ["one two"]),
        ("<g><title>Group</title><ellipse><t:p>Inside</t:p></ellipse></g>", ["one two", "Inside"]),
        ('<rect t:anchor-type="char"><t:p>Inside</t:p></rect>', ["onetwo", "Inside"]),
        ('<frame t:anchor-type="as-char"><object><math>x</math></object></frame>', ["one two"]),
        ('<frame><object href="./Object 1"/></frame>', ["one two", "Catch", "North"]),
        ("<t:title> Tides </t:title>", ["one Tides two"]),
        ("<t:placeholder>Name</t:placeholder>", ["one two"]),
        ('<t:span t:style-name="T1"> secret </t:span>', ["one two"]),
        ('<t:span t:style-name="T2"> and </t:span>', ["one and two"]),
        ('<t:hidden-text t:is-hidden="true"> secret </t:hidden-text>', ["one two"]),
    ],
)
def test_a_paragraph_runs_on_past_shapes_and_hidden_text(db, between, expected):
    assert read(db, f"<t:p>one{between}two</t:p>") == expected


def test_hidden_sections_and_paragraphs_are_left_out(db):
    body = """<t:section t:display="none"><t:p>a</t:p></t:section><t:p t:style-name="P1">b</t:p>
        <t:p>c<t:hidden-paragraph t:is-hidden="true"/></t:p>
        <t:section t:name="Open"><t:p>Shown</t:p></t:section>"""
    assert read(db, body) == ["Shown"]


def test_another_programs_object_is_named(db, caplog):
    assert read(db, '<t:p>Kept<frame><object-ole href="./Object 2"/></frame></t:p>') == ["Kept"]
    assert "objects of other programs" in caplog.text


def test_symbol_fonts_give_the_signs_that_they_show(db, caplog):
    common = """<styles><font-face-decls><font-face name="Symbol1" font-family="'Symbol'"/>
        </font-face-decls><style name="Greek" family="text">
        <text-properties font-name="Symbol1"/></style></styles>"""
    styles = """<style name="T1" family="text" parent-style-name="Greek"/>
        <style name="T2" family="text"><text-properties font-name="Wingdings"/></style>
        <style name="T3" family="text"><text-properties font-name="Arial"/></style>"""
    body = """<t:p><t:span t:style-name="T1">\uf062</t:span>-blocker<t:span t:style-name="T2"
        >\uf04a</t:span>5 <t:span t:style-name="T1">m<t:span t:style-name="T3">g</t:span></t:span>
        a day</t:p>"""
    db.ingest("c", write("a.odt", odt(body, styles=styles, others={"styles.xml": common})))
    assert sentences_of(db, "c") == ["β-blocker 5 μg a day"]
    assert "symbols in the font 'Wingdings'" in caplog.text
