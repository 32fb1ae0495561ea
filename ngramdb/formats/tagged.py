"""Tagged text: a sentence a line, of `word_TAG` or `word/TAG`."""

from collections.abc import Iterator

from ngramdb.errors import InputError
from ngramdb.formats.reader import annotated_line


def annotated(text: str, origin: str) -> Iterator[str | InputError]:
    return (_sentence(line.split(), origin) for line in text.split("\n"))


def _sentence(chunks: list[str], origin: str) -> str | InputError:
    """The separator is one that every token has; of two, the one that stands last in the first."""
    if not chunks:
        return ""
    for separator in sorted("_/", key=lambda each: -chunks[0].rfind(each, 1, -1)):
        places = [chunk.rfind(separator, 1, -1) for chunk in chunks]
        if min(places) > 0:
            words = [chunk[:place] for chunk, place in zip(chunks, places, strict=True)]
            tags = [chunk[place + 1 :] for chunk, place in zip(chunks, places, strict=True)]
            return annotated_line(" ".join(words), words, pos=tags)
    usual = max("_/", key=lambda each: sum(each in chunk[1:-1] for chunk in chunks))
    bare = next(chunk for chunk in chunks if usual not in chunk[1:-1])
    return InputError(
        f"{origin}: '{bare[:40]}' has no tag, in the line that starts '{' '.join(chunks)[:40]}'. "
        "With `tagged=True`, each token is word_TAG or word/TAG."
    )
