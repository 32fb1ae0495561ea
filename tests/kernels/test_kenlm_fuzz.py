"""Whatever bytes one of KenLM's binaries holds, they give an answer or a clear error."""

import io
import random

import numpy as np
import pytest

from ngramdb.commands.groups import SettingOptions
from ngramdb.errors import NgramdbError
from ngramdb.kernels.walk import State
from ngramdb.models.exporting import export_model, write_frozen
from ngramdb.models.frozen.kenlm_binary.file import read
from ngramdb.models.frozen.pruning import Pruning
from tests.kernels.fuzzing import ROUNDS

HEADER = range(88, 160)


def damaged(data, chance):
    """The bytes with a few stretches changed, in the header or anywhere before the words."""
    data = bytearray(data)
    end = data.rfind(b"<unk>\0") if chance.random() < 0.8 else -1
    for _ in range(chance.choice([1, 1, 3, 10])):
        at = chance.randrange(88, end if end > 0 else len(data))
        size = min(
            chance.choice([1, 1, 8, 100, len(data) // 8]), (end if at < end else len(data)) - at
        )
        if chance.random() < 0.1:
            at, size = chance.choice(HEADER), 1
        fills = [chance.randbytes(size), b"\xff" * size, bytes(size), b"\x7f" * size]
        data[at : at + size] = chance.choice(fills)
    return bytes(data)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "name",
    [
        "gaps.probing",
        "gaps.trie",
        "whole.trie-a22",
        "whole.trie-q6-b4-a255",
        "whole.trie-no-words",
    ],
)
def test_a_damaged_binary_gives_numbers_or_a_clear_error(name, data):
    whole = (data / "kenlm" / f"{name}.bin").read_bytes()
    text = (data / "arpa/earnest.txt").read_text().split()[:100]
    if name.startswith("gaps"):
        text = [
            "looking",
            "on",
            "a",
            "little",
            "more",
            "loin",
            ".",
            "also",
            "would",
            "consider",
            "higher",
            "looking",
        ]
    chance, answered, is_small = random.Random(name), 0, name.startswith("gaps")
    for round in range((100 if is_small else 25) * ROUNDS):
        try:
            model = read(damaged(whole, chance), "'m'", SettingOptions())
            known = model.ids(text)[0]
            ids = np.append(known, chance.choices(range(1, len(model.vocabulary)), k=60))
            log10 = model.sentences(ids, np.array([0, len(ids)]), True, True, True)[0]
            assert np.isfinite(log10).all()
            foreign = State()
            contexts = [(chance.getrandbits(chance.choice([4, 32])), -1.0) for _ in range(4)]
            foreign.__setstate__((0, 4, contexts, None))
            assert all(model.walker.step(foreign, id, State()) < 1000 for id in known[:10].tolist())
            if is_small or round % 10 == 0:
                assert (model.followers.of(known[:1].tolist()) < len(model.vocabulary)).all()
            answered += 1
            if is_small or round % 10 == 0:
                write_frozen(model, io.BytesIO(), Pruning())
                export_model(model, "m.arpa", Pruning(max_ngrams=80 if is_small else 2000))
        except NgramdbError:
            pass
    assert answered > 5
