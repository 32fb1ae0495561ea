"""What the readers of plays and transcripts say of a speaker in the same way."""

# The words, letters and ISO 5218 codes that corpora use.
_SEXES = {
    **dict.fromkeys(("f", "female", "2"), "FEMALE"),
    **dict.fromkeys(("m", "male", "1"), "MALE"),
    **dict.fromkeys(("u", "unknown", "0"), "UNKNOWN"),
}


def spelled_sex(written: str) -> str:
    """`FEMALE`, `MALE` or `UNKNOWN` for any usual way to write them. Other values stay."""
    return _SEXES.get(written.lower(), written)
