"""Commands that fill, list and change a store."""

import sys
from dataclasses import asdict
from typing import Annotated

from typer import Option

from ngramdb.cli.commands import command
from ngramdb.cli.connection import Access, Db
from ngramdb.cli.declaring import argument, flag, option
from ngramdb.cli.options import (
    CorpusName,
    Encoding,
    Engine,
    Layer,
    Limit,
    Master,
    Paths,
    Prune,
    Quoting,
    Reading,
    SkipBad,
    Tagged,
    TextColumn,
    Texts,
    Where,
    numbers,
)
from ngramdb.cli.output import Output
from ngramdb.cli.terminal import note
from ngramdb.errors import NgramdbError, UsageError
from ngramdb.formats.metadata import field_name, typed
from ngramdb.runtime.files.claims import claim
from ngramdb.store.connection.read_only import named_files

NewName = Annotated[str, argument("NEW", "The new corpus's name.")]
Key = Annotated[
    str | None, option("COLUMN", "The sheet's column of names. Default: the one that fits best.")
]
Dates = Annotated[
    str | None, option("ORDER", "dmy or mdy: how to read metadata such as 02/03/2022.")
]
Replace = Annotated[bool, flag("--replace", "If the name is taken, make that corpus anew.")]


@command(
    "ingest emma emma.txt",
    "ingest books train.txt --tokenizer whitespace --order 3",
    'ingest speeches speeches/ --meta-from-name "{year}-{author}.txt"',
    access=Access.CREATE,
)
def ingest(
    db: Db,
    corpus: CorpusName,
    *,
    paths: Paths = None,
    text: Texts = None,
    text_column: TextColumn = None,
    encoding: Encoding = None,
    quoting: Quoting = None,
    tagged: Tagged = False,
    skip_bad: SkipBad = False,
    meta: Annotated[
        list[str] | None, option("KEY=VALUE", "Metadata for every document. May be repeated.")
    ] = None,
    meta_from_name: Annotated[
        str | None, option("TEMPLATE", 'Metadata from file names: "{year}-{author}.txt".')
    ] = None,
    meta_table: Annotated[
        str | None, option("FILE", "Metadata from a sheet with a row for each document.")
    ] = None,
    key: Key = None,
    dates: Dates = None,
    vocabulary: Annotated[
        str | None, option("FILE", "A closed vocabulary, a word a line; others become <unk>.")
    ] = None,
    allow_duplicates: Annotated[
        bool, flag("--allow-duplicates", "Add a file even if the corpus has its content.")
    ] = False,
    replace: Replace = False,
    engine: Engine = "duckdb",
    master: Master = None,
    prune: Prune = None,
    staging: Annotated[
        str | None, option("FOLDER", "Where Spark writes its counts; every executor must see it.")
    ] = None,
    reading: Reading,
    out: Output,
) -> None:
    """Add text to a corpus, creating the corpus and the store if need be.

    A new corpus is counted to order 5 with the words tokenizer, unless you say otherwise. A file
    that the corpus already has is skipped if it is unchanged, and replaced if it has changed.
    """
    fields = [each.partition("=") for each in meta or ()]
    if not all(key.strip() and equals for key, equals, _ in fields):
        raise UsageError("--meta takes KEY=VALUE, as in --meta year=1816.")
    if len({field_name(key) for key, _, _ in fields}) < len(fields):
        raise UsageError("--meta gives one key twice. Give each key one value.")
    made = db.ingest(
        corpus,
        paths or None,
        texts=text or None,
        text_column=text_column,
        encoding=encoding,
        meta={key: typed(value) for key, _, value in fields},
        meta_from_name=meta_from_name,
        meta_table=meta_table,
        key=key,
        quoting=quoting,
        tagged=tagged,
        skip_bad=skip_bad,
        dates=dates,
        vocabulary=vocabulary,
        allow_duplicates=allow_duplicates,
        replace=replace,
        engine=engine,
        master=master,
        prune=numbers("--prune", prune, int),
        staging=staging,
        **asdict(reading),
    )
    out.records(made.report)


@command("metadata speeches speakers.xlsx --key file", access=Access.WRITE)
def metadata(
    db: Db,
    corpus: CorpusName,
    sheet: Annotated[str, argument("FILE", "A .csv, .tsv or .xlsx file, a row a document.")],
    *,
    key: Key = None,
    encoding: Encoding = None,
    quoting: Quoting = None,
    dates: Dates = None,
    dry_run: Annotated[
        bool, flag("--dry-run", "Only show how many values of each field would change.")
    ] = False,
    out: Output,
) -> None:
    """Give a corpus's documents the fields of a sheet. Nothing is counted again."""
    options = {"key": key, "encoding": encoding, "quoting": quoting, "dates": dates}
    if dry_run:
        db.metadata(corpus, sheet, dry_run=True, **options)
    else:
        out.records(db.metadata(corpus, sheet, dry_run=False, **options))


@command("corpora")
def corpora(db: Db) -> None:
    """List the corpora, with their totals and settings."""
    db.corpora()


@command('documents speeches --where "year >= 1900"')
def documents(
    db: Db,
    corpus: CorpusName,
    *,
    where: Where = None,
    limit: Limit = None,
    diversity: Annotated[
        bool, flag("--diversity", "Show each one's types, TTR, MATTR and MTLD.")
    ] = False,
) -> None:
    """List a corpus's documents, with their metadata."""
    db[corpus].documents(where=where, limit=limit, diversity=diversity)


@command("read speeches 1865-Lincoln.txt --first 10 --limit 5")
def read(
    db: Db,
    corpus: CorpusName,
    document: Annotated[str, argument("DOCUMENT", "The document's name.")],
    *,
    first: Annotated[int, option("N", "The sentence to begin at.")] = 1,
    limit: Limit = None,
) -> None:
    """Show a document's sentences, as they were written."""
    db[corpus].read(document, first=first, limit=limit)


@command(
    "remove speeches --document 1789-Washington.txt", "remove speeches --yes", access=Access.WRITE
)
def remove(
    db: Db,
    corpus: CorpusName,
    *,
    document: Annotated[
        list[str] | None, option("NAME", "A document's name, or its file's path. May be repeated.")
    ] = None,
    where: Where = None,
    no_wipe: Annotated[
        bool, flag("--no-wipe", "Be quick, and leave the text in the file until the next compact.")
    ] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Remove some documents, or the whole corpus.

    The store is written anew, so that none of the removed text stays in its file. That needs room
    for a second copy.
    """
    is_whole = not document and where is None

    def described(number: int) -> str:
        documents = f"{number:,} document{'s' * (number != 1)}"
        return f"corpus '{corpus}' ({documents})" if is_whole else f"{documents} from '{corpus}'"

    def confirm(number: int) -> bool:
        note(f"Remove {described(number)}? [y/N] ", end="")
        answer = sys.stdin.readline()
        if not (sys.stdin.isatty() and answer):
            note("")
        if answer.strip().lower() not in ("y", "yes"):
            raise NgramdbError("nothing was removed. Answer y, or give --yes.")
        return True

    number = db.remove(
        corpus,
        document=document or None,
        where=where,
        wipe=not no_wipe,
        confirm=None if yes else confirm,
    )
    note(f"Removed {described(number)}.")


@command("rename emma austen", access=Access.WRITE)
def rename(
    db: Db, old: Annotated[str, argument("OLD", "The corpus's name.")], new: NewName
) -> None:
    """Give a corpus another name."""
    db.rename(old, new)
    note(f"Renamed '{old}' to '{new}'.")


@command("recount emma --order 7", "recount ecoles --retokenize --language fr", access=Access.WRITE)
def recount(
    db: Db,
    corpus: CorpusName,
    *,
    retokenize: Annotated[
        bool, flag("--retokenize", "Read the text by today's rules, with any new settings.")
    ] = False,
    reading: Reading,
) -> None:
    """Count a corpus's stored text again, up to another order or with today's tokenizer."""
    db.recount(corpus, retokenize=retokenize, **asdict(reading)).info()


@command("compact", access=Access.WRITE)
def compact(db: Db, *, out: Output) -> None:
    """Give back the space of what was removed. This needs room for a second copy."""
    out.records(db.compact())


@command(
    "derive tags treebank --layer pos",
    'derive modern speeches --where "year >= 1900"',
    "derive austen emma persuasion --min-count 2",
    access=Access.WRITE,
)
def derive(
    db: Db,
    new: NewName,
    corpora: Annotated[list[str], argument("CORPUS...", "The corpora to join.")],
    *,
    where: Where = None,
    min_count: Annotated[int | None, option("N", "Words seen fewer times become <unk>.")] = None,
    vocabulary_from: Annotated[
        str | None, option("CORPUS", "Words outside its vocabulary become <unk>.")
    ] = None,
    order: Annotated[
        int | None, option("N", "The highest n. Default: the corpora's highest.")
    ] = None,
    layer: Layer = None,
    replace: Replace = False,
    out: Output,
) -> None:
    """Make a sub-corpus, a union, a corpus with a closed vocabulary, or one of lemmas or tags."""
    made = db.derive(
        new,
        corpora,
        where=where,
        min_count=min_count,
        vocabulary_from=vocabulary_from,
        order=order,
        layer=layer,
        replace=replace,
    )
    out.records(made.report)


@command("split emma emma-train emma-test --fraction 0.1 --seed 1", access=Access.WRITE)
def split(
    db: Db,
    corpus: CorpusName,
    train: Annotated[str, argument("TRAIN", "The name for the training part.")],
    test: Annotated[str, argument("TEST", "The name for the held-out part.")],
    *,
    fraction: Annotated[float, option("SHARE", "The share to hold out.")] = 0.1,
    by: Annotated[str, option("UNIT", "sentence or document.")] = "sentence",
    seed: Annotated[int, option("S", "The same seed gives the same split.")] = 0,
    replace: Replace = False,
    out: Output,
) -> None:
    """Split a corpus at random into two new ones."""
    made = db.split(corpus, train, test, fraction=fraction, by=by, seed=seed, replace=replace)
    out.records(*(each.report for each in made))


@command(
    "sql \"SELECT word, count FROM ngrams WHERE corpus = 'emma' AND n = 2 AND previous = 'very'\""
)
def sql(
    db: Db,
    query: Annotated[str, argument("QUERY", "The query; - reads standard input.")],
    *,
    write: Annotated[bool, flag("--write", "Let it change the store.")] = False,
    out: Output,
) -> None:
    """Run SQL on the store's views and macros."""
    query = sys.stdin.read() if query == "-" else query
    for path in named_files(query) if out.is_file else ():
        claim(path)
    db.sql(query, write=write)
