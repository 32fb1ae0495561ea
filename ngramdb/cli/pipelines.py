"""Commands that pass records through a model."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from ngramdb.cli.commands import command
from ngramdb.cli.connection import Access, Db
from ngramdb.cli.declaring import argument, flag, option
from ngramdb.cli.options import (
    Encoding,
    Engine,
    Master,
    Modelling,
    ModelName,
    Quoting,
    SkipBad,
    TextColumn,
)
from ngramdb.cli.output import StandardOutput

Shards = Annotated[
    list[str],
    argument(
        "PATH...", "Files or folders of JSON Lines, Parquet, CSV or text; - is standard input."
    ),
]
Destination = Annotated[
    str | None,
    option(
        "DEST",
        "A file, or a folder to mirror the input. Default: standard output.",
        "--output",
        "-o",
    ),
]
Overwrite = Annotated[
    bool, flag("--overwrite", "Replace files of the output that the same job did not write.")
]


@dataclass(frozen=True)
class Piping:
    overwrite: Overwrite = False
    against: Annotated[
        str | None, option("CORPUS", "Divide each perplexity by that under this corpus.")
    ] = None
    text_column: TextColumn = None
    encoding: Encoding = None
    quoting: Quoting = None
    skip_bad: SkipBad = False
    engine: Engine = "duckdb"
    master: Master = None


@command(
    "annotate wiki crawl/ --output scored/ --buckets 3",
    "annotate wiki pages.jsonl.gz --output scored.jsonl.gz --prefix wiki_",
    access=Access.READ_OR_FILE,
)
def annotate(
    db: Db,
    corpus: ModelName,
    paths: Shards,
    *,
    output: Destination = None,
    buckets: Annotated[
        int | None, option("N", "Add a bucket, of N equal ones over all the input; 1 is likeliest.")
    ] = None,
    prefix: Annotated[str, option("P", "Start the new fields' names with this.")] = "",
    piping: Piping,
    modelling: Modelling,
) -> None:
    """Give each record its perplexity, log10, tokens and oov, and change nothing else."""
    model = modelling.answering(db, corpus)
    model.annotate(paths, _target(output), buckets=buckets, prefix=prefix, **asdict(piping))


@command(
    "filter books candidates.txt --max-perplexity 500",
    "filter emma crawl/ --keep 0.1 --against persuasion --output kept/",
    access=Access.READ_OR_FILE,
)
def filter_(
    db: Db,
    corpus: ModelName,
    paths: Shards,
    *,
    output: Destination = None,
    min_perplexity: Annotated[float | None, option("P", "Drop what is below this.")] = None,
    max_perplexity: Annotated[float | None, option("P", "Keep what is below this.")] = None,
    keep: Annotated[float | None, option("SHARE", "Keep this best share of all the input.")] = None,
    piping: Piping,
    modelling: Modelling,
) -> None:
    """Keep the lines or records that a model finds likeliest, unchanged and in order."""
    modelling.answering(db, corpus).filter(
        paths,
        min_perplexity=min_perplexity,
        max_perplexity=max_perplexity,
        keep=keep,
        output=_target(output),
        **asdict(piping),
    )


def _target(output: str | None) -> Any:
    return StandardOutput() if output in (None, "-") else output
