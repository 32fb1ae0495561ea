"""A mixture of files with no store, as the prompt and the server ask about one."""

import gc
import weakref

from pytest import approx

import ngramdb
from ngramdb.api.questions import Questions
from ngramdb.api.recipes import recipe_for
from ngramdb.commands.groups import ModelOptions
from ngramdb.models.kept_blends import MOST_KEPT
from ngramdb.models.source import Source


def frozen_pair(db):
    for name in ("cat", "cow"):
        db.ingest(name, texts=f"the {name}").export(f"{name}.ngm")
    return ngramdb.load("cat.ngm"), ngramdb.load("cow.ngm")


def mixture(first, other, weight, **options):
    return recipe_for(None, first, ModelOptions(mix={other: weight}, **options), first._front)


def blend_of(recipe):
    return Source(None, recipe).without_cache.model()


def test_a_mixture_of_files_is_made_once_for_its_weights(db):
    cat, cow = frozen_pair(db)
    first = blend_of(mixture(cat, cow, 0.5))
    assert blend_of(mixture(cat, cow, 0.5, cache=10)) is first
    for weight in (0.01 * (1 + step) for step in range(MOST_KEPT)):
        # The file that lacks the word divides its <unk> between that word and <unk>.
        expected = (1 - weight) * cat.prob("cat", "the") + weight * cow.prob("cat", "the") / 2
        mixed = Questions(mixture(cat, cow, weight), cat._front)
        assert mixed.prob("cat", "the") == approx(expected)
    assert blend_of(mixture(cat, cow, 0.5)) is not first


def test_a_kept_mixture_goes_when_one_of_its_files_does(db):
    cat, cow = frozen_pair(db)
    recipe = mixture(cat, cow, 0.5)
    assert Questions(recipe, cat._front).correct(text="the cta").text[0] == "the cat"
    blend = weakref.ref(blend_of(recipe))
    del recipe, cow
    gc.collect()
    gc.collect()  # The first lets go of the file, and the second of the mixture's own cycles.
    assert blend() is None
