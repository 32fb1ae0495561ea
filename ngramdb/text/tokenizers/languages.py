"""What particular languages need, as parts of a tokenizer's definition."""

from ngramdb.errors import OptionError

DOTLESS_I = ("tr", "az")
DICTIONARY_HAN = ("zh", "ja")
INNER_COLON = ("sv", "fi")  # As in `EU:n`.
TITLES = "mr|mrs|ms|messrs|mme|mlle|dr|prof|rev|hon|st|capt|col|gen|lt|sgt|jr|sr"

# What an apostrophe ends a token after.
ELISIONS = {
    "fr": r"(?i: [cçdjlmnst] | (?: jus | lors | puis | quoi )? qu ) ['’]",
    "ca": r"(?i: [dlmnst] ) ['’]",
    "it": r"""(?i: [cdlmnstv] | un | (?: a | da | de | ne | su | co | que ) ll | quest | po ) ['’]
        | \p{L}{2,12}+ ['’] (?= (?i: [aeiouhàèéìòù] ) )""",
}

# An ordinal after an article, as in `der 12. Besuch`, and `M. Dupont`.
FALSE_STOPS = {
    "de": r"""\. (?<= \b (?i: d(?:er|ie|as|e[mns]) | [ai]m | ins | (?:bei|vo|zu)m | zur
        | (?: [dkms]?ein | ihr | unser | jed | dies ) (?: e[mnrs]? )? ) \s [0-9]{1,3} \. )""",
    "fr": r"\. (?<= (?<! \S ) MM? \. ) (?= \s \p{Lu} )",
}

# Ordinary English words that the segmenter takes for abbreviations.
_ENGLISH_WORDS = r"""no | No | me | may | art | ark | arc | ill | miss | fed | fig | ore | mar | con
    | ken | ok | sec | man | cat | sat | sun | wed | pa | ma
    | (?: am | did | do | was | had | have | shall | will | would | can | than | said ) \s I"""
_ENGLISH_END = rf"""\. (?<= (?<! \S ) ["'‘“(]? (?: {_ENGLISH_WORDS} ) \. )
    ["'’”)]{{0,3}}+ \s++
    (?= ["'‘“(]{{0,3}}+ (?: \p{{Lu}} \p{{Ll}} | [AI] \s \p{{Ll}} | I ['’] ) )"""
# The space is missing, as in `shut.We`, and this is no title, address or name in a program.
_MISSING_SPACE = rf"""[.?] (?= (?: \p{{Lu}} \p{{Ll}}++ | I )
    (?: ['’] \p{{Ll}}++ )? [,;.!?]? (?! \S ) )
    (?<= (?<! \S ) ["'‘“(]? (?! (?i: {TITLES} ) \. )
    (?: \p{{Lu}} \p{{Ll}} )? \p{{Ll}}{{2,30}} . )"""


def sentence_ends(language: str, *, within_chunks: bool) -> str:
    ends = [_ENGLISH_END] if language == "en" else []
    if within_chunks:
        ends.append(_MISSING_SPACE)
    # Saying first what all of them start with lets the search pass over other characters.
    return " ".join(f"(?= [.?] ) (?: {' | '.join(ends)} )".split()) if ends else ""


def language_code(tag: str) -> str:
    """`de` for `DE`, `de-AT`, `de_DE` or `deu`."""
    import langcodes

    code = langcodes.get(tag).language if langcodes.tag_is_valid(str(tag)) else None
    if code is None or code.startswith("x-"):
        raise OptionError(
            f"`language` '{tag}' is no language's code. Give one such as en or de-AT."
        )
    return code
