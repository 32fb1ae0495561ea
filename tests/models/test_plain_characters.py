"""Text that skips the tokenizer scores as if it had gone through it."""

import random
import unicodedata

from pytest import approx

from ngramdb.models.direct_reading import PLAIN_FIRST_BYTES

PLAIN = [chr(code) for code in range(0x80, 0xD800) if chr(code).encode()[0] in PLAIN_FIRST_BYTES]


def test_no_plain_character_is_a_space_or_changes_beside_another():
    pairs = (unicodedata.decomposition(chr(code)).split() for code in range(0x30000))
    joining = {chr(int(pair[1], 16)) for pair in pairs if len(pair) == 2 and pair[0][0] != "<"}
    assert "\u0301" in joining and {"ä", "ж", "中"} <= set(PLAIN)
    for character in PLAIN:
        assert unicodedata.is_normalized("NFC", character) and not character.isspace()
        assert character not in joining and not unicodedata.combining(character)


def test_a_sentence_scores_as_its_normalised_tokens(db):
    rng = random.Random(0)
    marks = [*"aäжий中文  ", "a\u0308", "и\u0306", "\u3000", "\xa0", "\x85", "\uf900", "\u8c48"]
    texts = ["a" + "".join(rng.choices(marks, k=12)) for _ in range(600)]
    corpus = db.ingest("c", texts="\n".join(texts[:300]), tokenizer="whitespace", order=3)
    model = corpus.model().freeze()
    expected = [model.log10(unicodedata.normalize("NFC", text).split()) for text in texts]
    assert [model.log10(text) for text in texts] == approx(expected)
    assert model.log10_many(texts).tolist() == approx(expected)
