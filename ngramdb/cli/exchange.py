"""Commands that export and import ARPA models and count files."""

from dataclasses import asdict
from typing import Annotated

from ngramdb.api.frozen_model import FrozenModel
from ngramdb.cli.commands import command
from ngramdb.cli.connection import Access, Db
from ngramdb.cli.declaring import argument, option
from ngramdb.cli.options import CorpusName, Encoding, Modelling, ModelName, Prune, Reading, numbers
from ngramdb.cli.output import Output
from ngramdb.cli.storing import Replace
from ngramdb.errors import OptionError


@command(
    "export books books.arpa.gz --prune 0,0,1",
    "export books books.ngm --max-ngrams 1000000",
    "export books books.counts",
    access=Access.READ_OR_FILE,
)
def export(
    db: Db,
    corpus: ModelName,
    file: Annotated[
        str, argument("FILE", ".arpa or .ngm for a model; .counts or .parquet for counts.")
    ],
    *,
    prune: Prune = None,
    max_ngrams: Annotated[
        int | None, option("N", "Prune by entropy to at most N n-grams in all.")
    ] = None,
    prune_entropy: Annotated[
        float | None,
        option("THETA", "Drop n-grams whose loss raises perplexity by less than this share."),
    ] = None,
    modelling: Modelling,
) -> None:
    """Write a model as an ARPA or a frozen file, or write the counts.

    An .ngm file in place of the corpus is written again in today's format.
    """
    if isinstance(db, FrozenModel):
        modelling.answering(db, corpus)  # It refuses the options of a model.
        if (prune, max_ngrams, prune_entropy) != (None, None, None):
            raise OptionError(f"'{corpus}' is frozen, so it cannot be pruned. Export its corpus.")
        db.export(file)
        return
    db[corpus].export(
        file,
        prune=numbers("--prune", prune, int),
        max_ngrams=max_ngrams,
        prune_entropy=prune_entropy,
        **modelling.options(db),
    )


@command("import pruned books.arpa.gz", "import counted books.counts", access=Access.CREATE)
def import_(
    db: Db,
    corpus: CorpusName,
    files: Annotated[
        list[str], argument("FILE...", "One .arpa file, or count files to be summed.")
    ],
    *,
    encoding: Encoding = None,
    replace: Replace = False,
    reading: Reading,
    out: Output,
) -> None:
    """Make a corpus of an ARPA model, or of counts.

    The reading options say how queries and scored text are read; the tokenizer is whitespace
    unless you name another.
    """
    made = db.import_(corpus, files, encoding=encoding, replace=replace, **asdict(reading))
    out.records(made.report)
