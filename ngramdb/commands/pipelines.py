"""The commands that annotate or clean records, from shards to shards."""

from dataclasses import KW_ONLY
from typing import IO, Annotated

from ngramdb.commands.declaring import (
    Access,
    Job,
    Subject,
    argument,
    arguments,
    command,
    flag,
    option,
    option_group,
)
from ngramdb.commands.groups import (
    EngineOptions,
    FileOptions,
    Length,
    Paths,
    ReadingOptions,
    StoreOptions,
    StrPath,
)
from ngramdb.commands.modelling import AnyModel

Shards = Annotated[
    Paths,
    argument(
        "PATH...",
        "Files, folders or URLs of JSON Lines, Parquet, CSV or text; - is standard input.",
        many=True,
    ),
]
_DESTINATION = option(
    "DEST",
    "A file or a folder, here or in a bucket. A terminal's default is standard output.",
    "--output",
    "-o",
)


@option_group
class PipelineOptions(FileOptions, EngineOptions):
    """What every pipeline takes."""

    overwrite: Annotated[
        bool, flag("Replace files of the output that the same job did not write.")
    ] = False


@option_group
class RemovingOptions(PipelineOptions):
    """What a pipeline takes if it removes records."""

    removed: Annotated[
        StrPath | IO[bytes] | None,
        option("DEST", "A file or folder for the other records, each with the reason."),
    ] = None
    prefix: Annotated[
        str, option("P", "Start the names of the removed records' new fields with this.")
    ] = ""


@option_group
class ScoringOptions(PipelineOptions):
    """What a pipeline takes if it scores records."""

    against: Annotated[
        AnyModel | None,
        option("MODEL", "Divide each perplexity by that under this corpus or file."),
    ] = None


@command(
    Job.COMPARE,
    Subject.MODEL,
    "annotate wiki crawl/ --output scored/ --buckets 3",
    "annotate wiki pages.jsonl.gz --output scored.jsonl.gz --prefix wiki_",
    is_served=False,
)
class Annotate(ScoringOptions):
    """Add each record's perplexity to it, and change nothing else.

    The new fields are perplexity, log10, tokens and oov.

    Returns:
        A `PipelineReport` of the shards and the records.

    Example:
        >>> db["harbour"].model().annotate("examples/shards", "scored").records
        6
    """

    paths: Shards
    output: Annotated[StrPath | IO[bytes], _DESTINATION]
    _: KW_ONLY
    buckets: Annotated[
        int | None, option("N", "Add a bucket, of N equal ones over all the input; 1 is likeliest.")
    ] = None
    prefix: Annotated[str, option("P", "Start the new fields' names with this.")] = ""


@command(
    Job.COMPARE,
    Subject.MODEL,
    "filter books candidates.txt --max-perplexity 500",
    "filter emma crawl/ --keep 0.1 --against persuasion --output kept/",
    is_served=False,
)
class Filter(RemovingOptions, ScoringOptions):
    """Keep the lines or records that a model finds likeliest.

    They stay unchanged, and in order.

    Returns:
        The kept lines with their line ends; or nothing, if they go to an `output`, which takes
        bounded memory.

    Example:
        >>> len(db["harbour"].model().filter("examples/crawl.txt", keep=0.5))
        4
    """

    path: Shards
    _: KW_ONLY
    output: Annotated[StrPath | IO[bytes] | None, _DESTINATION] = None
    min_perplexity: Annotated[float | None, option("P", "Drop what is below this.")] = None
    max_perplexity: Annotated[float | None, option("P", "Keep what is below this.")] = None
    keep: Annotated[float | None, option("SHARE", "Keep this best share of all the input.")] = None


@command(
    Job.COMPARE,
    Subject.STORE,
    "dedup crawl/ --output unique/ --removed copies/",
    "dedup pages.jsonl.gz --substring 50 --output cut.jsonl.gz",
    access=Access.NONE,
    is_served=False,
)
class Dedup(RemovingOptions, ReadingOptions):
    """Keep the records that repeat no earlier one.

    By default, a record goes if its set of 5-grams has a Jaccard similarity of at least 0.8 with
    an earlier record's. The others stay unchanged, and in order. It needs no store.

    Returns:
        A `PipelineReport` of the shards and the records.

    Example:
        >>> ngramdb.dedup("examples/pages", "unique", removed="copies.jsonl").kept
        6
    """

    paths: Shards
    output: Annotated[StrPath | IO[bytes], _DESTINATION]
    _: KW_ONLY
    exact: Annotated[bool, flag("Remove only records with just the tokens of another.")] = False
    near: Annotated[
        float | None, option("SIMILARITY", "Remove records that are so similar. Default: 0.8.")
    ] = None
    substring: Annotated[
        int | None, option("N", "Cut out each run of N tokens or more that occurred earlier.")
    ] = None


@arguments
class DedupAlone(Dedup, StoreOptions):
    __doc__ = Dedup.__doc__


@command(
    Job.COMPARE,
    Subject.CORPUS,
    "decontaminate questions crawl/ --output clean/ --removed leaks.jsonl",
    "decontaminate questions train.parquet -n 8 --cut --output clean.parquet",
    is_served=False,
)
class Decontaminate(RemovingOptions):
    """Keep the records that share no n-gram with the corpus.

    The corpus is the test set. N-grams are as `overlap` finds them, so a record of under n tokens
    goes if the corpus has all of it in a row. The others stay unchanged, and in order.

    Returns:
        A `PipelineReport` of the shards and the records.

    Example:
        >>> db["harbour"].decontaminate("examples/shards", "clean", n=6).kept
        4
    """

    paths: Shards
    output: Annotated[StrPath | IO[bytes], _DESTINATION]
    n: Length = 13
    _: KW_ONLY
    cut: Annotated[bool, flag("Keep such a record, and take out the shared passages.")] = False
