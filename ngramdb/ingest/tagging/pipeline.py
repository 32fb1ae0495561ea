"""Load a spaCy pipeline, and label the corpus's tokens with it. Only a worker imports this."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from numpy.typing import NDArray

from ngramdb.ingest.tagging.messages import Labels, Stretch

# For each layer, spaCy's name for it in a token.
_ATTRIBUTES = {"lemma": "LEMMA", "pos": "POS", "xpos": "TAG", "feats": "MORPH", "deprel": "DEP"}
# What components assign that no layer needs: entities, spans and a text's categories.
_UNWANTED = ("doc.ents", "token.ent_", "doc.spans", "doc.cats")
# These join pieces, so that a token would get the labels of a whole phrase.
_MERGERS = ("merge_entities", "merge_noun_chunks", "merge_subtokens")


class Pipeline:
    """The pipeline of a `name` that has passed `require_loadable`."""

    def __init__(self, name: str) -> None:
        self._nlp = spacy.load(Path(name) if os.path.isabs(name) else name)
        for component in self._nlp.pipe_names:
            if _is_unwanted(self._nlp.get_pipe_meta(component)):
                self._nlp.remove_pipe(component)
        self.language = str(self._nlp.lang)
        given = self._given_attributes()
        self.layers = [layer for layer, attribute in _ATTRIBUTES.items() if attribute in given]

    def label(self, stretches: list[Stretch]) -> dict[str, Labels]:
        """For each layer, the labels of the piece in which each token of the `stretches` starts."""
        stretches = [_with_single_spaces(stretch) for stretch in stretches]
        attributes = [_ATTRIBUTES[layer] for layer in self.layers]
        docs = self._nlp.pipe([stretch.text for stretch in stretches], batch_size=len(stretches))
        rows = []
        for stretch, doc in zip(stretches, docs, strict=True):
            pieces = doc.to_array(["IDX", *attributes])
            if len(pieces):
                first = pieces[:, 0].astype(np.int64).searchsorted(stretch.starts, "right") - 1
                rows.append(pieces[first, 1:])
            else:
                rows.append(np.zeros((len(stretch.starts), len(attributes)), np.uint64))
        columns = np.concatenate(rows).T
        return dict(zip(self.layers, map(self._spelled, columns), strict=True))

    def known_strings(self) -> int:
        """How many strings spaCy holds. It keeps those of every word that it has seen."""
        return len(self._nlp.vocab.strings)

    def _spelled(self, hashes: NDArray[np.uint64]) -> Labels:
        distinct, indices = np.unique(hashes, return_inverse=True)
        spellings = self._nlp.vocab.strings
        return Labels([spellings[each] for each in distinct.tolist()], indices.astype(np.int32))

    def _given_attributes(self) -> set[str]:
        """What the components declare or have rules for, and what a trial text gets besides."""
        trial = self._nlp("This is a text.")
        given = {each for each in _ATTRIBUTES.values() if trial.has_annotation(each)}
        for name, component in self._nlp.pipeline:
            meta = self._nlp.get_pipe_meta(name)
            given.update(each.removeprefix("token.").upper() for each in meta.assigns)
            if meta.factory == "attribute_ruler":
                for rule in component.patterns:
                    if not _is_for_white_space(rule):
                        given.update(str(each).upper() for each in rule["attrs"])
        return given


def _is_unwanted(meta: Any) -> bool:
    if meta.factory in _MERGERS:
        return True
    return bool(meta.assigns) and all(each.startswith(_UNWANTED) for each in meta.assigns)


def _is_for_white_space(rule: dict[str, Any]) -> bool:
    return all(token.get("IS_SPACE") for pattern in rule["patterns"] for token in pattern)


def _with_single_spaces(stretch: Stretch) -> Stretch:
    """spaCy makes a token of any other white space, and then mistakes the words around it."""
    text = " ".join(stretch.text.split())
    if text == stretch.text:
        return stretch
    before, after = _places_of_characters(stretch.text), _places_of_characters(text)
    return Stretch(text, np.append(after, len(text))[before.searchsorted(stretch.starts)])


def _places_of_characters(text: str) -> NDArray[np.int64]:
    """Where each character stands that is no white space."""
    return np.array([found.start() for found in re.finditer(r"\S", text)], np.int64)
