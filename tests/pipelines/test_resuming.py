"""A folder of the first release resumes only if its numbers are still those of today."""

import json
import zlib
from pathlib import Path

import pytest
import sentencepiece

import ngramdb
from ngramdb.pipelines.outputs import mirrored_outputs
from ngramdb.pipelines.scoring.criteria import Annotating
from ngramdb.runtime.files.reading import File
from tests.corpora import FOXES, write


@pytest.mark.parametrize("has_subwords", [False, True])
def test_the_first_releases_shards_are_finished_unless_of_a_subword_model(db, has_subwords):
    options = {}
    if has_subwords:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([FOXES]), model_prefix="chars", model_type="char", minloglevel=2
        )
        options = {"tokenizer": "chars.model"}
    db.ingest("c", texts=FOXES, **options).model().export("m.ngm")
    frozen, data = ngramdb.load("m.ngm"), Path("m.ngm").read_bytes()
    frozen.annotate(write("a.txt", "fox"), "out/")

    identity = f"{len(data)} {zlib.crc32(data)}"
    recipe = repr(("0.1.0", Annotating(), (None, None, None, False), identity))
    [old] = mirrored_outputs(Path("out"), [File(Path("a.txt"), "a.txt")], "annotate", recipe, False)
    saved = json.loads(Path("out/.a.txt.done").read_text())
    receipt = {name: saved[name] for name in ("bytes", "cuts", "tally", "skipped")}
    write("out/.a.txt.done", json.dumps({"key": old.key, **receipt}))

    assert frozen.annotate("a.txt", "out/", overwrite=True).unchanged == (0 if has_subwords else 1)
