"""The commands that fill, list and change a store."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Any

from ngramdb.commands import typed_values
from ngramdb.commands.declaring import (
    Access,
    Job,
    Subject,
    argument,
    arguments,
    command,
    flag,
    option,
    python_only,
)
from ngramdb.commands.groups import (
    CountedOrder,
    Encoding,
    EngineOptions,
    InputOptions,
    Layer,
    Limit,
    Named,
    Paths,
    Prune,
    Quoting,
    ReadingOptions,
    Rows,
    SettingOptions,
    StoreOptions,
    StrPath,
    Table,
    TextPaths,
    Texts,
    Tokens,
    Where,
    WordList,
)

CorpusName = Annotated[str, argument("CORPUS", "The corpus's name.")]
StoredCorpus = Annotated[Named, argument("CORPUS", "The corpus.")]
NewName = Annotated[str, argument("NEW", "The new name.")]
Replace = Annotated[bool, flag("If the name is taken, make that corpus anew.")]
Key = Annotated[
    str | None, option("COLUMN", "The sheet's column of names. Default: the one that fits best.")
]
Dates = Annotated[str | None, option("ORDER", "dmy or mdy: how to read metadata such as 02/03/22.")]
Tagger = Annotated[
    StrPath | None, option("MODEL", "A spaCy pipeline, by name or folder, to give lemmas and tags.")
]
MetaTable = Annotated[
    StrPath | Table | None, option("FILE", "Metadata from a sheet with a row for each document.")
]


@arguments
class Connect(StoreOptions):
    """Open a store, creating it if need be.

    Returns:
        A `Database`. Close it, or use it in a `with` statement.

    Example:
        >>> with ngramdb.connect() as memory:
        ...     memory.ingest("foxes", texts="The fox runs.").tokens
        4
    """

    path: Annotated[StrPath | None, python_only("The store's file; with none, memory.")] = None
    _: KW_ONLY
    read_only: Annotated[bool, python_only("Refuse every change, and share the file.")] = False
    progress: Annotated[
        Callable[[str, float | None], None] | None,
        python_only("Called during long work, with its name and the share that is done, or None."),
    ] = None


MetaFromName = Annotated[
    str | None, option("TEMPLATE", 'Metadata from file names: "{year}-{author}.txt".')
]


@command(Job.LOOK, Subject.STORE, "corpora")
class Corpora:
    """List the corpora, with their totals and settings.

    Returns:
        `corpus`, `documents`, `sentences`, `tokens`, `types`, `order`, and each setting.

    Example:
        >>> db.corpora()[["corpus", "documents", "tokens"]]
            corpus  documents  tokens
        0  harbour          4     752
        1  kitchen          1     178
    """


@command(Job.LOOK, Subject.CORPUS, 'documents speeches --where "year >= 1900"')
class Documents:
    """List a corpus's documents, with their metadata.

    Returns:
        `document`, `sentences`, `tokens`, and a column for each metadata field.

    Example:
        >>> db["harbour"].documents(where="year > 1950")
           document  sentences  tokens  year
        0  1960.txt         11     174  1960
        1  1980.txt         11     174  1980
    """

    _: KW_ONLY
    where: Where = None
    limit: Limit = None
    diversity: Annotated[bool, flag("Show each one's types, TTR, MATTR and MTLD.")] = False


@command(Job.LOOK, Subject.CORPUS, "read speeches 1865-Lincoln.txt --first 10 --limit 5")
class Read:
    """Show a document's sentences, as they were written.

    Returns:
        `sentence`, which is its number, and `text`.

    Example:
        >>> db["harbour"].read("1920.txt", limit=1)
           sentence                                               text
        0         1  The wind was in the west all week, and the boa...
    """

    document: Annotated[str, argument("DOCUMENT", "The document's name.")]
    _: KW_ONLY
    first: Annotated[int, option("N", "The sentence to begin at.")] = 1
    limit: Limit = None


@command(
    Job.LOOK,
    Subject.STORE,
    "sql \"SELECT word, count FROM ngrams WHERE corpus = 'emma' AND n = 2 AND previous = 'very'\"",
)
class Sql:
    """Run SQL on the store's views, macros and functions.

    Returns:
        The rows of the last statement.

    Example:
        >>> db.sql("SELECT count FROM vocabulary WHERE corpus = ? AND word = 'the'", ["harbour"])
           count
        0    137
    """

    query: Annotated[str, argument("QUERY", "The query. In a terminal, - is standard input.")]
    parameters: Annotated[
        Sequence[Any] | Mapping[str, Any] | None, python_only("The values of its ? or $name.")
    ] = None
    _: KW_ONLY
    write: Annotated[bool, flag("Let it change the store.")] = False


@command(
    Job.KEEP,
    Subject.STORE,
    "ingest emma emma.txt",
    "ingest books train.txt --tokenizer whitespace --order 3",
    'ingest speeches speeches/ --meta-from-name "{year}-{author}.txt"',
    access=Access.CREATE,
)
class Ingest(InputOptions, EngineOptions, SettingOptions):
    """Add text to a corpus, creating the corpus if need be.

    A new corpus is counted to order 5 with the words tokenizer, unless you say otherwise. A file
    that the corpus already has is skipped if it is unchanged, and replaced if it has changed.

    Returns:
        The `Corpus`. Its `report` has the documents that were `added`, `replaced` and `unchanged`.

    Example:
        >>> db.ingest("foxes", texts=["The fox runs.", "It sleeps."], order=3).report.tokens
        7
    """

    name: CorpusName
    paths: TextPaths = None
    _: KW_ONLY
    texts: Texts = None
    tokens: Tokens = None
    ids: Annotated[
        Iterable[Any] | None,
        python_only("Documents as arrays of the subword tokenizer's ids, or one such array."),
    ] = None
    frame: Rows = None
    weight_column: Annotated[
        str | None,
        option("FIELD", "Count each record as often as this field says. Only counts are kept."),
    ] = None
    meta: Annotated[
        Mapping[str, Any] | None,
        option("KEY=VALUE", "Metadata for every document.", many=True, parse=typed_values.fields),
    ] = None
    meta_from_name: MetaFromName = None
    meta_table: MetaTable = None
    key: Key = None
    dates: Dates = None
    vocabulary: Annotated[
        WordList | None, option("FILE", "A closed vocabulary, a word a line; others become <unk>.")
    ] = None
    allow_duplicates: Annotated[bool, flag("Add a file even if the corpus has its content.")] = (
        False
    )
    tagger: Tagger = None
    replace: Replace = False
    prune: Prune = None
    staging: Annotated[
        StrPath | None,
        option("FOLDER", "Where Spark writes its counts; all executors must see it."),
    ] = None


@command(Job.KEEP, Subject.STORE)
class Preview(InputOptions, SettingOptions):
    """Show the first sentences as `ingest` would read them, and store nothing.

    Returns:
        `document`, `text` and `tokens`. With `fields`: each file's name as `document`, and the
        fields that it would get, as text.

    Example:
        >>> db.preview("new", texts="Mr. Poe ran. He fell.")
          document          text             tokens
        0   text-1  Mr. Poe ran.  [mr, poe, ran, .]
        1   text-1      He fell.      [he, fell, .]
    """

    name: CorpusName
    paths: TextPaths = None
    _: KW_ONLY
    texts: Texts = None
    meta_table: Annotated[StrPath | None, option("FILE", "A sheet, which is no text.")] = None
    limit: Annotated[int, option("N", "How many sentences, or files.")] = 20
    fields: Annotated[
        bool, flag("Show instead the fields that each file gets from its name and the sheet.")
    ] = False
    meta_from_name: MetaFromName = None
    key: Key = None
    dates: Dates = None


@command(Job.KEEP, Subject.STORE, "metadata speeches speakers.xlsx --key file", access=Access.WRITE)
class Metadata:
    """Give a corpus's documents the fields of a sheet.

    Nothing is counted again.

    Returns:
        A `SheetReport`: `matched`, `unmatched_rows` and `unmatched_documents`. With `dry_run`, a
        table with a row for each `field`: how many values would be `added`, `changed` and
        `removed`, and one `document` with its `old` and `new` value.

    Example:
        >>> db.metadata("harbour", pd.DataFrame({"file": ["1920"], "weather": ["fog"]}))
        SheetReport(corpus='harbour', matched=1, unmatched_rows=0, unmatched_documents=3)
    """

    corpus: StoredCorpus
    table: Annotated[
        StrPath | Table, argument("FILE", "A .csv, .tsv or .xlsx file, a row a document.")
    ]
    _: KW_ONLY
    key: Key = None
    encoding: Encoding = None
    quoting: Quoting = None
    dates: Dates = None
    dry_run: Annotated[bool, flag("Only show how many values of each field would change.")] = False


@command(Job.KEEP, Subject.STORE, "tag speeches --tagger en_core_web_sm", access=Access.WRITE)
class Tag:
    """Give a corpus lemmas and tags, with a spaCy pipeline.

    No count changes, and labels that a sentence already has are kept. The corpus remembers its
    tagger, and uses it for text that is added.

    Returns:
        A `TagReport`: the `tagger`, how many `sentences` it labelled, and the `layers` it gives.

    Example:
        >>> db.tag("kitchen", tagger="en_core_web_sm").layers
        ['lemma', 'pos', 'xpos', 'feats', 'deprel']
    """

    corpus: StoredCorpus
    tagger: Tagger = None
    _: KW_ONLY
    replace: Annotated[bool, flag("First drop all the labels it has, a treebank's too.")] = False


@command(
    Job.KEEP,
    Subject.STORE,
    "import pruned books.arpa.gz",
    "import counted books.counts",
    access=Access.CREATE,
    is_served=False,
)
class Import(SettingOptions):
    """Make a corpus of an ARPA model, a KenLM trie, or counts.

    The reading options say how queries and scored text are read; the tokenizer is whitespace
    unless you name another.

    Returns:
        The `Corpus`.

    Example:
        >>> db["harbour"].export("harbour.counts")
        >>> db.import_("counted", "harbour.counts").tokens
        752
    """

    name: CorpusName
    paths: Annotated[
        Paths,
        argument("FILE...", "One .arpa file or trie, or count files to be summed.", many=True),
    ]
    _: KW_ONLY
    encoding: Encoding = None
    replace: Replace = False


@command(
    Job.KEEP,
    Subject.STORE,
    "derive tags treebank --layer pos",
    'derive modern speeches --where "year >= 1900"',
    "derive austen emma persuasion --min-count 2",
    access=Access.WRITE,
)
class Derive:
    """Make a new corpus from stored ones.

    It may be a sub-corpus, a union, a corpus with a closed vocabulary, or one of lemmas or tags.

    Returns:
        The new `Corpus`.

    Example:
        >>> db.derive("late", "harbour", where="year > 1950").tokens
        348
    """

    name: NewName
    corpora: Annotated[
        Named | Sequence[Named], argument("CORPUS...", "The corpora to join.", many=True)
    ]
    _: KW_ONLY
    where: Where = None
    min_count: Annotated[int | None, option("N", "Words seen fewer times become <unk>.")] = None
    vocabulary_from: Annotated[
        Named | None, option("CORPUS", "Words outside its vocabulary become <unk>.")
    ] = None
    order: Annotated[int | None, option("N", "The highest n. Default: the corpora's.")] = None
    layer: Layer = None
    replace: Replace = False


@command(
    Job.KEEP,
    Subject.STORE,
    "split emma emma-train emma-test --fraction 0.1 --seed 1",
    access=Access.WRITE,
    is_served=False,
)
class Split:
    """Split a corpus at random into two new ones.

    Returns:
        The two, each a `Corpus`.

    Example:
        >>> train, test = db.split("harbour", "train", "test", fraction=0.25, by="document")
        >>> len(train.documents()), len(test.documents())
        (3, 1)
    """

    corpus: StoredCorpus
    train: Annotated[str, argument("TRAIN", "The name for the training part.")]
    test: Annotated[str, argument("TEST", "The name for the held-out part.")]
    _: KW_ONLY
    fraction: Annotated[float, option("SHARE", "The share to hold out.")] = 0.1
    by: Annotated[str, option("UNIT", "sentence or document.")] = "sentence"
    seed: Annotated[int, option("S", "The same seed gives the same split.")] = 0
    replace: Replace = False


@command(
    Job.KEEP,
    Subject.STORE,
    "remove speeches --document 1789-Washington.txt",
    "remove speeches --yes",
    access=Access.WRITE,
)
class Remove:
    """Remove some documents, or the whole corpus.

    The store is written anew, so that none of the removed text stays in its file. That needs room
    for a second copy.

    Returns:
        The number of documents.

    Example:
        >>> db.remove("harbour", where="year < 1950")
        2
    """

    corpus: StoredCorpus
    _: KW_ONLY
    document: Annotated[
        str | Sequence[str] | None,
        option("NAME", "A document's name, or its file's path.", many=True),
    ] = None
    where: Where = None
    wipe: Annotated[bool, flag("Be quick, and leave the text in the file until `compact()`.")] = (
        True
    )
    dry_run: Annotated[bool, python_only("Only count them.")] = False
    confirm: Annotated[
        Callable[[int], bool] | None,
        python_only("Told their number first. Exactly those are removed, if it agrees."),
    ] = None


@command(Job.KEEP, Subject.STORE, "rename emma austen", access=Access.WRITE, is_served=False)
class Rename:
    """Give a corpus another name.

    Returns:
        The `Corpus`. Objects that hold its old name no longer find it.

    Example:
        >>> db.rename("kitchen", "recipes").name
        'recipes'
    """

    old: Annotated[Named, argument("OLD", "The corpus.")]
    new: NewName


@command(
    Job.KEEP,
    Subject.STORE,
    "recount emma --order 7",
    "recount ecoles --retokenize --language fr",
    access=Access.WRITE,
    is_served=False,
)
class Recount(ReadingOptions):
    """Count the stored text again, to another order or by new rules.

    Returns:
        The `Corpus`.

    Example:
        >>> db.recount("harbour", 7).order
        7
    """

    corpus: StoredCorpus
    order: CountedOrder = None
    _: KW_ONLY
    retokenize: Annotated[bool, flag("Read the text by today's rules, with any new settings.")] = (
        False
    )
    tagger: Annotated[
        StrPath | None,
        option("MODEL", "Drop all labels, and tag the new tokens with this pipeline."),
    ] = None


@command(Job.KEEP, Subject.STORE, "compact", access=Access.WRITE, is_served=False)
class Compact:
    """Give back the file's free space, and wipe any old text from it.

    This needs room for a second copy.

    Returns:
        The store's size in bytes, `before` and `after`.

    Example:
        >>> sizes = db.compact()
    """
