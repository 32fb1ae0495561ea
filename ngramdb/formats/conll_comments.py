"""The comments of a CoNLL-U file, which mark its documents and give their fields."""

from collections.abc import Sequence

from ngramdb.formats.metadata import Metadata, field_name
from ngramdb.formats.token_lines import Document, field_value

Comment = tuple[str, str]  # What stands before the first `=`, and after it.

_META = "meta::"


class Outline:
    """Follows the comments through a file, and so knows each sentence's document."""

    def __init__(self, by_sentence: bool) -> None:
        """With `by_sentence`, each sentence is a document."""
        self._by_sentence = by_sentence
        self._document = Document(0, {}, is_marked=False)
        self._has_sentences = False  # Whether that document has any yet.
        self._paragraph: Metadata = {}
        self._sentence: Metadata = {}

    def read(self, comments: Sequence[Comment], line: int) -> None:
        """Take in the `comments` of the block that starts at that `line`."""
        keys = [key for key, _ in comments]
        if "newdoc" in keys or "newdoc id" in keys:
            self._begin(Document(line, {}))
        elif self._has_sentences and any(key.startswith((_META, "newdoc ")) for key in keys):
            # Texts were joined with no `newdoc` between them, or the metadata has changed.
            same_id = {name: value for name, value in self._document.fields.items() if name == "id"}
            self._begin(Document(line, same_id))
        if "newpar" in keys or "newpar id" in keys:
            self._paragraph = {}
        self._sentence = {}
        # What stands between `newdoc` or `newpar` and `sent_id` describes the larger part.
        described, is_before_id = self._sentence, "sent_id" in keys
        for key, value in comments:
            marker, _, rest = key.partition(" ")
            if key == "newdoc id" and value:
                self._document.fields["id"] = value
            elif marker == "newdoc":
                _describe(self._document.fields, rest, value)
            elif marker == "newpar":
                _describe(self._paragraph, key, value)
            elif key.startswith(_META):
                _describe(self._document.fields, key.removeprefix(_META), value)
            elif key != "text" and not key.startswith("global."):
                if key == "sent_id":
                    described, is_before_id = self._sentence, False
                if self._by_sentence or described is self._document.fields:
                    _describe(described, key, value)
            if is_before_id and marker in ("newdoc", "newpar"):
                described = self._document.fields if marker == "newdoc" else self._paragraph

    def document_of_sentence(self, line: int) -> Document:
        """The document of the sentence at that `line`, whose comments were the last to be read."""
        self._has_sentences = True
        if self._by_sentence:
            return Document(line, self._document.fields | self._paragraph | self._sentence)
        return self._document

    def _begin(self, document: Document) -> None:
        self._document, self._has_sentences, self._paragraph = document, False, {}


def _describe(fields: Metadata, key: str, value: str) -> None:
    if key and value:
        fields[field_name("_".join(key.split()))] = field_value(value)
