"""Subtitles give what is said."""

from itertools import pairwise

import pytest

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


def srt(*cues):
    times = (f"00:00:{second:02},000" for second in range(60))
    return "".join(
        f"{number}\n{start} --> {end}\n{cue}\n\n"
        for number, (cue, (start, end)) in enumerate(zip(cues, pairwise(times), strict=False), 1)
    )


@pytest.mark.parametrize(
    "cues",
    [
        [" \nwe row", "we row\n ", "we row\nwe row", "we row\n ", "we row\nand rest"],
        ["we row", "we row\nwe row", "we row\nwe row\nand rest"],
        ["we row\nwe row", "we row\nand rest", "and rest"],
    ],
)
def test_rolling_captions_give_a_line_as_often_as_it_was_said(db, cues):
    assert read(db, "a.srt", srt(*cues)) == ["we row", "we row", "and rest"]


def test_a_line_that_is_said_again_in_ordinary_subtitles_is_kept(db):
    cues = ["Help!", "Help!", "Help!", "Who calls?", "Nobody.", "Go home."]
    assert read(db, "a.srt", srt(*cues)) == cues
