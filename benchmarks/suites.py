"""What is measured. Each suite is one round; the two sides of a ratio run one after the other."""

import json
import re
import shutil
import sys
from importlib.util import find_spec
from itertools import islice

from benchmarks.building import GB, MIB, TOKENISED, has_kenlm, ingest, lmplz
from benchmarks.cleaning import cleaning
from benchmarks.commands import commands
from benchmarks.formats import SUFFIXES
from benchmarks.frozen import files, frozen, next_tokens, tokenizers
from benchmarks.large import billion, growth, scale, spark
from benchmarks.measuring import ngramdb, run
from benchmarks.tagging import tagging

METHODS = """mle add-k good-turing simple-good-turing katz witten-bell absolute jelinek-mercer
    stupid-backoff"""


def kenlm(inputs, table):
    """Building and scoring, beside KenLM."""
    store, built = ingest(inputs, "main", inputs.train, *TOKENISED)
    scored = ngramdb("perplexity", "c", inputs.test, "--format", "json", "--db", store)
    perplexity = json.loads(scored.output)[0]["perplexity"]
    table.add("Test perplexity", perplexity, unit="")
    if not has_kenlm():
        table.add("Text to a model that can be queried", built.seconds)
        table.add("Scoring the test text", scored.seconds)
        table.add("Size on disk", store.stat().st_size / MIB, unit="MiB")
        table.add("Peak memory of ingest", built.peak_bytes / GB, unit="GB")
        return

    arpa = inputs.work / "theirs.arpa"
    estimated = lmplz(inputs, inputs.train, "4G", arpa)
    queried = run("query", "-v", "summary", arpa, stdin=inputs.test)
    theirs = float(queried.output.splitlines()[0].split()[-1])
    if abs(perplexity / theirs - 1) > 1e-6:
        sys.exit(f"The perplexities differ: {perplexity} here, and {theirs} from KenLM.")
    table.add(
        "Text to perplexity, beside `lmplz` and `query`",
        built.seconds + scored.seconds,
        estimated.seconds + queried.seconds,
    )
    peaks = built.peak_bytes / GB, estimated.peak_bytes / GB
    table.add("Peak memory by default, beside `lmplz`", *peaks, unit="GB")
    for kind in ("trie", "probing"):
        binary = inputs.work / f"{inputs.corpus}.{kind}"
        if not binary.exists():
            run("build_binary", kind, arpa, binary)
        run("query", "-v", "summary", binary, stdin=inputs.test)  # Both sides read from the cache.
        for _ in range(3):
            ours = ngramdb("perplexity", "c", inputs.test, "--db", store)
            other = run("query", "-v", "summary", binary, stdin=inputs.test)
            name = f"Scoring the test text, beside `query` on a {kind} binary"
            table.add(name, ours.seconds, other.seconds)
        sizes = store.stat().st_size / MIB, binary.stat().st_size / MIB
        table.add(f"Size on disk, beside the {kind} binary", *sizes, unit="MiB")
    arpa.unlink()


def updates(inputs, table):
    store, built = ingest(inputs, "main", inputs.train, *TOKENISED)
    extra = inputs.one_percent()
    added = ngramdb("ingest", "c", extra, "--db", store)
    ngramdb("compact", "--db", store)  # Rows that were just appended would be easier to remove.
    removed = ngramdb("remove", "c", "--document", extra, "--yes", "--no-wipe", "--db", store)
    table.add("Adding 1%, beside a full ingest", added.seconds, built.seconds)
    table.add("Removing 1% with `--no-wipe`, beside a full ingest", removed.seconds, built.seconds)
    store.unlink()


def queries(inputs, table):
    store = inputs.work / "main.duckdb"
    if not store.exists():
        ingest(inputs, "main", inputs.train, *TOKENISED)
    prob, next_, score, looped = map(
        float, run(sys.executable, "-m", "benchmarks.warm", store, inputs.test).output.split()
    )
    table.add("Warm `Model.prob`", 1000 * prob, unit="ms")
    table.add("Warm `Model.next`", 1000 * next_, unit="ms")
    table.add("`Model.score` of one sentence, beside `prob`", 1000 * score, 1000 * prob, unit="ms")
    table.add("The same in a long loop", 1000 * looped, 1000 * prob, unit="ms")
    for _ in range(3):
        ours = ngramdb("next", "c", "it was one of the", "--db", store)
        bare = run(sys.executable, "-c", "import duckdb, sqlalchemy, typer")
        name = "`ngramdb next`, beside importing duckdb, sqlalchemy and typer"
        table.add(name, ours.seconds, bare.seconds)
    sampled = ngramdb(
        "generate", "c", "--count", 1000, "--seed", 1, "--format", "json", "--db", store
    )
    # Punctuation is joined to its word in the output, and the text has each mark as a token.
    rows = json.loads(sampled.output)
    rate = sum(len(re.findall(r"\w+|\S", row["text"])) for row in rows) / sampled.seconds
    table.add("`generate`, 1,000 sentences", rate, unit="tokens/s")


def reading(inputs, table):
    store, raw = ingest(inputs, "other", inputs.prose())
    _, plain = ingest(inputs, "other", inputs.tokenised_prose(store), *TOKENISED)
    table.add("Raw prose, beside the same text tokenised", raw.seconds, plain.seconds)
    _, lines = ingest(inputs, "other", inputs.million_lines(), *TOKENISED)
    for suffix, kind in (("csv", "CSV"), ("jsonl", "JSON Lines"), ("parquet", "Parquet")):
        _, rows = ingest(inputs, "other", inputs.million_records(suffix), *TOKENISED)
        name = f"A million {kind} records, beside the same lines"
        table.add(name, rows.seconds, lines.seconds)


def formats(inputs, table):
    """The prose of `books`, beside a process of its library and the plain ingest."""
    folder = inputs.formats()
    for suffix in SUFFIXES.split():
        path = folder / f"a.{suffix}"
        _, plain = ingest(inputs, "other", folder / "a.txt")
        library = run(sys.executable, "-m", "benchmarks.formats", "read", path)
        _, ours = ingest(inputs, "other", path)
        name = f"`.{suffix}`, beside its library and the plain ingest"
        table.add(name, ours.seconds, library.seconds + plain.seconds)
    for suffix, kind in (("", "Word files"), (".zip", "texts in a ZIP file")):
        few, many = (ingest(inputs, "other", folder / f"{n}{suffix}")[1] for n in (1_000, 10_000))
        table.add(f"10,000 {kind}, beside 1,000", many.seconds, few.seconds)


def methods(inputs, table):
    store, _ = ingest(inputs, "other", inputs.text("books", "train"), *TOKENISED)
    command = ("score", "c", inputs.text("books", "test"), "--format", "tsv", "--db", store)
    for method in METHODS.split():
        default, other = ngramdb(*command), ngramdb(*command, "--smoothing", method)
        name = f"`score` on `books` by `{method}`, beside `kneser-ney`"
        table.add(name, other.seconds, default.seconds)


def analysis(inputs, table):
    named = ("--meta-from-name", "{part}.txt")
    store, built = ingest(inputs, "other", inputs.in_parts(), *named, *TOKENISED)
    ngramdb("ingest", "books", inputs.text("books", "train"), *TOKENISED, "--db", store)
    for command in (
        ("keywords", "c", "books"),
        ("collocations", "c"),
        ("concordance", "c", "money"),
        ("trend", "c", "money", "of the", "--by", "part"),
    ):
        seconds = ngramdb(*command, "--db", store).seconds
        table.add(f"`{command[0]}`, beside the ingest", seconds, built.seconds)
    scored = ngramdb("score", "c", inputs.test, "--format", "tsv", "--db", store)
    filtered = ngramdb("filter", "c", inputs.test, "--keep", 0.5, "--db", store)
    table.add("`filter --keep 0.5`, beside `score`", filtered.seconds, scored.seconds)


def searches(inputs, table):
    """Warm, beside the ingest."""
    named = ("--meta-from-name", "{part}.txt")
    store, built = ingest(inputs, "other", inputs.in_parts(), *named, *TOKENISED)
    for name, seconds in json.loads(
        run(sys.executable, "-m", "benchmarks.searches", store).output
    ).items():
        table.add(name, seconds, built.seconds)
    some = inputs.work / "part.txt"
    some.write_text("".join(islice(inputs.lines(inputs.test), 0, 40_000, 40)), "utf-8")
    command = ("score", "c", some, "--per", "token", "--format", "tsv", "--db", store)
    plain, more = ngramdb(*command), ngramdb(*command, "--entropy")
    table.add("`score --entropy` of 1,000 sentences, beside `score`", more.seconds, plain.seconds)


def quantifiers(inputs, table):
    """Warm, on `books`, beside spaCy's Matcher on the same tokens."""
    if find_spec("spacy"):
        text = inputs.text("books", "train")
        store, _ = ingest(inputs, "other", text, *TOKENISED)
        printed = run(sys.executable, "-m", "benchmarks.quantifiers", store, text).output
        for pattern, pair in json.loads(printed).items():
            name = pattern.replace("|", "\\|")
            table.add(f"`{name}`, beside spaCy's `Matcher`", *pair)


def correcting(inputs, table):
    """Sentences with slips, by a frozen model, beside symspellpy's lookup of each word."""
    if not find_spec("symspellpy"):
        return
    ngm = inputs.work / f"{inputs.corpus}.ngm"
    if not ngm.exists():
        store, _ = ingest(inputs, "other", inputs.train, *TOKENISED)
        ngramdb("export", "c", ngm, "--db", store)
    printed = run(sys.executable, "-m", "benchmarks.correcting", ngm, inputs.train, inputs.test)
    times = json.loads(printed.output)
    table.add("`correct` of 900 sentences, beside symspellpy", times["ours"], times["theirs"])
    table.add("A process's first `correct`", times["first"])


def pipelines(inputs, table):
    """Twenty shards, of about 100 million tokens in all."""
    ngm, out = inputs.work / "frozen.ngm", inputs.work / "scored"
    binary = inputs.work / f"{inputs.corpus}.probing"
    store, built = ingest(inputs, "other", inputs.train, *TOKENISED)
    ngramdb("export", "c", ngm, "--db", store)

    def piped(command, folder, *options):
        shutil.rmtree(out, ignore_errors=True)
        return ngramdb(command, ngm, folder, *options, "--output", f"{out}/")

    for lines, kind in ((1, "a sentence"), (30, "30 sentences")):
        folder, other = inputs.shards(20, lines), None
        annotated = piped("annotate", folder)
        if find_spec("kenlm") and binary.exists():
            shutil.rmtree(out)
            other = run(sys.executable, "-m", "benchmarks.pipelines", "loop", binary, folder, out)
        filtered = piped("filter", folder, "--max-perplexity", 100)
        for name, ours in (("annotate", annotated), ("filter", filtered)):
            name = f"`{name}`, records of {kind}, beside the loop"
            table.add(name, ours.seconds, other and other.seconds)
    tenth = piped("annotate", inputs.shards(2, lines))
    shutil.rmtree(out)
    peaks = annotated.peak_bytes / GB, tenth.peak_bytes / GB
    table.add("Peak memory of `annotate`, beside a tenth of the input", *peaks, unit="GB")
    printed = run(sys.executable, "-m", "benchmarks.pipelines", "macro", store, inputs.test).output
    table.add("`sentence_scores` of 50,000 rows, beside `score`", *map(float, printed.split()))
    found = ngramdb("overlap", "c", inputs.questions(), "--passages", "--db", store)
    name = "`overlap --passages` of 10,000 questions, beside the ingest"
    table.add(name, found.seconds, built.seconds)


def exploring(inputs, table):
    """Through HTTP, beside the warm call in Python."""
    store, _ = ingest(inputs, "other", inputs.train, *TOKENISED)
    printed = run(sys.executable, "-m", "benchmarks.exploring", store, inputs.test).output
    for name, pair in json.loads(printed).items():
        table.add(name, *(1000 * each for each in pair), unit="ms")


def serving(inputs, table):
    """`serve` of a frozen model, over loopback. It needs wrk."""
    if not shutil.which("wrk"):
        print("wrk is not on PATH, so `serve` is not measured.", file=sys.stderr)
        return
    store, _ = ingest(inputs, "other", inputs.train, *TOKENISED)
    ngm = inputs.work / "frozen.ngm"
    ngramdb("export", "c", ngm, "--db", store)
    found = json.loads(run(sys.executable, "-m", "benchmarks.serving", ngm, inputs.test).output)
    name = "`serve`, keystrokes from 16 clients, beside an empty FastAPI route"
    table.add(name, found["keystrokes"], found["empty"], unit="requests/s")
    name = "The same, beside that route without httptools and uvloop"
    table.add(name, found["keystrokes"], found["plain_empty"], unit="requests/s")
    table.add(
        "With `words` 3, beside the first", found["phrases"], found["empty"], unit="requests/s"
    )
    for kind in ("right", "wrong", "shed"):
        table.add(f"`serve`, 160 clients for 30 s: answers that are {kind}", found[kind], unit="")
    memories = found["late_bytes"] / GB, found["early_bytes"] / GB
    table.add("Its memory by then, beside that after 5 s", *memories, unit="GB")


def completing(inputs, table):
    """Warm, in Python, for each keystroke of some test sentences."""
    ngm = inputs.work / "frozen.ngm"
    store, _ = ingest(inputs, "other", inputs.train, *TOKENISED)
    ngramdb("export", "c", ngm, "--db", store)
    ours, live = (
        json.loads(run(sys.executable, "-m", "benchmarks.completing", path, inputs.test).output)
        for path in (ngm, store)
    )
    name = "A keystroke's completions, frozen, beside live"
    table.add(name, 1000 * ours["word"], 1000 * live["word"], unit="ms")
    table.add("The same with `typos=1`", 1000 * ours["typos"], unit="ms")
    table.add("The same with `words=3`", 1000 * ours["words"], unit="ms")
    table.add("`choose` with two alternatives and a blank", 1000 * ours["choose"], unit="ms")


def comparing(inputs, table):
    """Twenty corpora of 500 sentences each."""
    store = inputs.work / "small.duckdb"
    store.unlink(missing_ok=True)
    lines, names = inputs.lines(inputs.test), [f"part-{number}" for number in range(20)]
    for name in names:
        (inputs.work / "part.txt").write_text("".join(islice(lines, 500)), "utf-8")
        ngramdb("ingest", name, inputs.work / "part.txt", *TOKENISED, "--db", store)
    many, two = (ngramdb("compare", *some, "--db", store).seconds for some in (names, names[:2]))
    table.add("`compare` of 20 small corpora, beside 2", many, two)


def keystrokes(inputs, table):
    """What three suggestions save on `books`, and what the cache adds to that."""
    store, _ = ingest(inputs, "other", inputs.text("books", "train"), *TOKENISED)
    ngm = inputs.work / "typing.ngm"
    ngramdb("export", "c", ngm, "--db", store)
    for kind, options in (("without a cache", ()), ("with `--cache 200`", ("--cache", 200))):
        typed = ngramdb(
            "keystrokes", ngm, inputs.text("books", "test"), *options, "--format", "json"
        )
        saved = json.loads(typed.output)[0]["saved"]
        table.add(f"Keystrokes saved on `books`, {kind}", 100 * saved, unit="%")
        table.add(f"The time of `keystrokes`, {kind}", typed.seconds)


def pruning(inputs, table):
    """What importing counts that were cut off costs, beside pruning the finished model."""
    store, _ = ingest(inputs, "other", inputs.text("books", "train"), *TOKENISED)
    test = (inputs.text("books", "test"), "--format", "json", "--db", store)
    whole = json.loads(ngramdb("perplexity", "c", *test).output)[0]["perplexity"]
    for cuts, kind in (("0,0,1", "parquet"), ("0,1,1", "parquet"), ("0,0,1", "arpa")):
        path, name = inputs.work / f"pruned.{kind}", f"{kind} {cuts}"
        ngramdb("export", "c", path, "--prune", cuts, "--db", store)
        ngramdb("import", name, path, "--db", store)
        for method in ("kneser-ney", "absolute") if kind == "parquet" else (None,):
            options = ("--smoothing", method) if method else ()
            found = json.loads(ngramdb("perplexity", name, *options, *test).output)[0]["perplexity"]
            what = (
                f"counts cut at {cuts}, by `{method}`"
                if method
                else f"an ARPA file pruned at {cuts}"
            )
            table.add(f"Perplexity of {what}, beside whole Kneser-Ney", found, whole, unit="")


SUITES = {
    suite.__name__: suite
    for suite in (
        kenlm,
        files,
        frozen,
        tokenizers,
        next_tokens,
        queries,
        updates,
        reading,
        formats,
        tagging,
        methods,
        analysis,
        searches,
        quantifiers,
        correcting,
        pipelines,
        cleaning,
        exploring,
        serving,
        completing,
        comparing,
        commands,
        keystrokes,
        pruning,
        scale,
        growth,
        spark,
        billion,
    )
}
ON_REQUEST = ("spark", "billion")
