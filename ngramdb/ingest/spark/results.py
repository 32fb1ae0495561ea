"""Store the files that a Spark job has left, with ids in the place of its codes."""

from ngramdb.errors import NgramdbError
from ngramdb.ingest.counting.tally import Tally, spectra_of
from ngramdb.ingest.spark.counting import Job
from ngramdb.ingest.spark.tasks import read_results
from ngramdb.runtime.arrays import strings
from ngramdb.runtime.calls import report
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import FIRST_WORD, columns, context, key
from ngramdb.store.tables import DROPPED, SPECTRA, WORDS
from ngramdb.store.vocabulary import add_words


def store_results(session: Session, entry: Entry, job: Job) -> None:
    """Store a finished job's words and counts as the corpus `entry`."""
    _store_words(session, entry, job)
    tally = Tally(session, entry)
    for n in range(1, entry.order + 1):
        report("Loading counts", (n - 1) / entry.order)
        rows = read_results(job.folder / f"counts_{n}")
        tally.insert(n, session.temporary("level", _with_ids(key(n)), rows=rows))
    tally.finish()

    for n in (n for n, threshold in enumerate(job.thresholds, 1) if threshold):
        session.temporary(
            "level", _with_ids(context(n)), rows=read_results(job.folder / f"dropped_{n}")
        )
        DROPPED.insert(session, entry, f"SELECT {n} AS n, * FROM level ORDER BY ALL")
        tallies = read_results(job.folder / f"spectrum_{n}").read_all()
        spectrum = spectra_of(f"(SELECT {n} AS n, * FROM tallies)")
        SPECTRA.insert(
            session, entry, f"SELECT *, true AS dropped FROM ({spectrum})", tallies=tallies
        )


def _store_words(session: Session, entry: Entry, job: Job) -> None:
    """And make the table `ids`. The commonest words get the lowest."""
    session.temporary(
        "coded", "SELECT DISTINCT * FROM rows", rows=read_results(job.folder / "words")
    )
    if session.value("SELECT count(*) - count(DISTINCT code) FROM coded"):
        raise NgramdbError("by a rare chance, two words were given one code. Run the job again.")
    session.temporary(
        "ids",
        f"""SELECT code, word,
        ({FIRST_WORD - 1} + row_number() OVER (ORDER BY count DESC, word))::INTEGER AS id
        FROM coded
        JOIN rows ON w0 = code AND code >= {FIRST_WORD}
        UNION ALL
        SELECT range, NULL, range::INTEGER FROM range({FIRST_WORD})""",
        rows=read_results(job.folder / "counts_1"),
    )
    WORDS.insert(session, entry, f"SELECT id, word FROM ids WHERE id >= {FIRST_WORD} ORDER BY id")
    if job.vocabulary and not job.thresholds[0]:  # Unused words count in V.
        add_words(session, entry, strings(job.vocabulary))


def _with_ids(names: list[str]) -> str:
    """The table `rows`, with ids in the named columns."""
    ids = f"REPLACE ({columns(f'{w}_ids.id AS {w}' for w in names)})" if names else ""
    joins = "".join(f"\nJOIN ids {w}_ids ON {w}_ids.code = {w}" for w in names)
    return f"SELECT rows.* {ids} FROM rows{joins}"
