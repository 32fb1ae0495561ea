"""Subtitles give what is said."""

import random

import pytest

from ngramdb import InputError
from tests.corpora import sentences_of, write


def read(db, name, content, **options):
    db.ingest("c", write(name, content), **options)
    return sentences_of(db, "c")


def test_subtitles_run_on_from_cue_to_cue(db):
    srt = """1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<i>We met Mr.</i>\n
2\n00:00:02,000 --> 00:00:03,000\nPoe in\n1984\n\n3\n00:00:03,000 --> 00:00:04,000
when 2 < 3 > 1.\n4\n0:00:05.00 --> 0:00:06.00\n- Who\n- He\n"""
    assert read(db, "a.srt", srt) == ["We met Mr. Poe in 1984 when 2 < 3 > 1.", "Who", "He"]


def test_a_new_voice_starts_a_new_sentence(db):
    cues = ["<v Ann>I think", "<v Ann>that we", "<v Bo>No way."]
    vtt = "WEBVTT" + "".join(f"\n\n00:01.000 --> 00:02.000\n{cue}" for cue in cues)
    assert read(db, "a.vtt", vtt) == ["I think that we", "No way."]


def test_captions_that_scroll_give_each_line_once(db):
    vtt = """WEBVTT\nKind: captions\n\nNOTE by a machine\n\nintro
00:01.000 --> 00:02.000 align:start
 \n<v Ann>so<00:01.500><c> we</c> &amp; you\n\nNOTE more\n\n00:02.000 --> 00:03.000
so we &amp; you\nwent<00:02.500><c> home</c>\n"""
    assert read(db, "a.vtt", vtt) == ["so we & you", "went home"]


def subrip(cues):
    """The file of `cues`, each its length in milliseconds and its lines."""
    blocks, now = [], 0
    for number, (length, lines) in enumerate(cues, 1):
        times = [f"00:{t // 60000:02}:{t % 60000 / 1000:06.3f}" for t in (now, now + length)]
        blocks.append("\n".join([str(number), " --> ".join(times).replace(".", ","), *lines]))
        now += length
    return "\n\n".join(blocks) + "\n"


@pytest.mark.parametrize("seed", range(12))
def test_rolling_captions_give_each_line_as_often_as_it_is_said(db, seed):
    rows, has_instants = 2 + seed % 3, seed % 2
    said = random.Random(seed).choices(["heave", "haul away", "and rest"], k=30)
    cues = []
    for end in range(1, len(said) + 1):
        shown = said[:end][-rows:]
        cues.append((2000, shown))
        if has_instants:
            cues.append((10, [*shown[1 - rows :], " "]))
    assert read(db, "a.srt", subrip(cues)) == said


def test_a_line_that_is_said_twice_in_ordinary_subtitles_counts_twice(db):
    shown = [["go"], ["go"], ["go"], ["row on", "my boys"], ["my boys", "row on"], ["home"]]
    content = subrip([(1000, lines) for lines in shown])
    assert read(db, "a.srt", content) == [line for lines in shown for line in lines]


@pytest.mark.parametrize(("name", "head"), [("a.srt", ""), ("a.vtt", "WEBVTT\n\n")])
def test_text_after_a_stray_blank_line_is_kept(db, name, head):
    content = head + subrip([(1000, ["", "one<br>two"]), (1000, ["three", "", "four"])])
    assert read(db, name, content) == ["one two", "three", "four"]


def test_a_cue_s_number_is_no_word_in_a_double_spaced_file(db):
    content = subrip([(1000, ["one"]), (1000, ["1984"]), (1000, ["three"])])
    assert read(db, "a.srt", content.replace("\n", "\n\n")) == ["one", "1984", "three"]


def test_subviewer_is_read(db):
    content = "0:00:01.000,0:00:02.000\nWe mend[br]the\n\n0:00:02.000,0:00:03.000\nnets.\n"
    assert read(db, "a.sbv", content) == ["We mend the nets."]


@pytest.mark.parametrize(("name", "layer"), [("a.ass", "0"), ("a.ssa", "Marked=0")])
def test_substation_gives_its_dialogue_once_and_in_order_of_time(db, name, layer):
    events = [
        ("Dialogue", 3, "Bo", "No way."),
        ("Dialogue", 1, "Ann", r"{\i1}Well,{\i0} we\Nmend{a note}"),
        ("Dialogue", 2, "Ann", r"{\p1}m 0 0 l 9 9{\p0}the\hnets"),
        ("Dialogue", 3, "Bo", r"{\blur3}No way."),
        ("Comment", 4, "", "check this"),
    ]
    content = "[Script Info]\nTitle: Nets\n\n[Events]\n" + "".join(
        f"{kind}: {layer},0:00:0{at}.00,0:00:0{at + 1}.00,Default,{who},0,0,0,,{text}\n"
        for kind, at, who, text in events
    )
    assert read(db, name, content) == ["Well, we mend the nets", "No way."]


@pytest.mark.parametrize("name", ["a.srt", "a.vtt", "a.sbv", "a.ass"])
def test_prose_under_the_name_of_subtitles_is_refused(db, name):
    with pytest.raises(InputError, match="no subtitle with a time"):
        read(db, name, "red fox")
