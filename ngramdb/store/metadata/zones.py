"""SQL that reads the zone of a time as it was written, such as `+02:00`, `GMT-5` or `EST`."""

# Hours ahead of UTC, by name.
_UTC = dict.fromkeys(("z", "ut", "utc", "gmt"), 0)
_AMERICAN = {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_EUROPEAN = {"wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3}
_NAMED = _UTC | _AMERICAN | _EUROPEAN

_OFFSET = r"(?:gmt|utc)? ?[-+]\d\d?(?::?\d\d)?"
_TIME = r"\d:\d\d(?::\d\d)?(?:\.\d+)?(?: ?[ap]\.?m\b\.?)?"

# A pattern for a zone that is understood, to be matched in any case.
KNOWN_ZONE = "|".join([_OFFSET, *_NAMED])


def zone_of(text: str) -> str:
    """SQL for what follows the time in a text, in lower case; empty if that is no zone."""
    # Extracting is slow, so the usual spellings are told by their ends.
    return rf"""CASE
        WHEN NOT regexp_matches({text}, ':.*[-+a-zA-Z]') THEN ''
        WHEN regexp_matches({text}, '\dZ$') THEN 'z'
        WHEN regexp_matches({text}, ':\d\d(\.\d+)?[-+]\d\d:\d\d$') THEN right({text}, 6)
        ELSE regexp_extract(lower({text}), '{_TIME} ?({_OFFSET}|[a-z][a-z_/]*)?', 1)
        END"""


def minutes_ahead(zone: str) -> str:
    """SQL for how far a `zone_of` is ahead of UTC: 0 for no zone, and NULL for an unknown one."""
    named = " ".join(f"WHEN '{name}' THEN {60 * hours}" for name, hours in _NAMED.items())
    hours, minutes = (
        rf"TRY_CAST(regexp_extract({zone}, '[-+](\d\d??):?(\d\d)?$', {group}) AS INTEGER)"
        for group in (1, 2)
    )
    offset = f"if(contains({zone}, '-'), -1, 1) * (60 * {hours} + coalesce({minutes}, 0))"
    return f"CASE {zone} WHEN '' THEN 0 {named} ELSE {offset} END"


def in_utc(time: str, text: str) -> str:
    """SQL for a TIMESTAMP in UTC. `time` is what the clock showed, and `text` has its zone."""
    ahead = f"list_transform([{zone_of(text)}], lambda zone: {minutes_ahead('zone')})[1]"
    return f"({time} - to_minutes({ahead}))"
