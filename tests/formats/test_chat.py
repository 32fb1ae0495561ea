"""A CHAT transcript gives what each speaker said, and what its headers say of the speaker."""

import pytest

from ngramdb import InputError
from ngramdb.formats.chat_codes import spoken_text
from tests.corpora import fields_of, sentences_of, write

TRANSCRIPT = """@UTF8
@Begin
@Participants:\tCHI Kit Target_Child,
\tMOT Mother
@ID:\teng|Quay|CHI|2;03.10|female|||Target_Child|||
@ID:\teng|Quay|MOT|||||Mother|||
@Date:\t15-OCT-1962
*CHI:\tmore [/] more
\tsoup . \x15100_200\x15
%mor:\tqn|more
\tn|soup .
*MOT:\txxx .
@Comment:\tshe laughs
*MOT:\tno more !
@End
"""


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("<I want> [/] I want [//] need it .", "I need it ."),
        ("<<a b> [?] c> [///] <d> [>] e [e] f [/-] g ?", "d g ?"),
        ("tika [: the kitty] [* p] [//] gonna [: going to] go .", "going to go ."),
        ("well (.) [/] well (1:02.5) so (...) .", "well so ."),
        ("&=laughs &-uh &+fr &~ba &*MOT:yes &{l=X one &}l=X .", "one ."),
        ("doggy@c agua@s:spa b@l run$v .", "doggy agua b run ."),
        ("(be)cause he 0is runnin(g) .", "because he running ."),
        ("xxx yyy@u www no [x 3] . [+ bch]", "no ."),
        ("0 [=! cries] .", ""),
        ('+< +" no:: ba^nana ↫b-b↫boy ⌈2 °so° ⌉2 +...', "no banana boy so ."),
        ("[- spa] Mom ‡ ice+cream „ right +/?", "Mom , ice-cream , right ?"),
        ("at 10:30 it's 007 [= a <spy>] +//. •1_2•", "at 10:30 it's 007 ."),
    ],
)
def test_codes_are_left_out(line, expected):
    assert spoken_text(line) == expected


@pytest.mark.parametrize(
    "saved", [TRANSCRIPT, "\ufeff" + TRANSCRIPT.replace("\n", "\r\n").replace("\t", "    ")]
)
def test_each_utterance_is_a_document_with_its_speaker_s_fields(db, saved):
    corpus = db.ingest("c", write("a.cha", saved))
    assert sentences_of(db, "c") == ["more soup .", "no more !"]
    child, _, mother = fields_of(db)
    shared = {"language": "eng", "corpus": "Quay", "date": "15-OCT-1962"}
    assert mother == shared | {"speaker": "MOT", "role": "Mother"}
    assert child == shared | {
        "speaker": "CHI",
        "name": "Kit",
        "role": "Target_Child",
        "sex": "FEMALE",
        "age": "2;03.10",
        "age_months": 27,
    }
    assert (
        corpus.count("more", where="age_months < 30 AND date < '1963-01-01'")["count"].item() == 1
    )


def test_a_line_of_no_kind_is_refused(db):
    with pytest.raises(InputError, match="line 2 is not CHAT: 'more soup'"):
        db.ingest("c", write("a.cha", "*CHI:\tI want\nmore soup\n"))
