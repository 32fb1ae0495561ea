"""The suites for frozen models, beside KenLM's binaries."""

import json
import sys
from importlib.util import find_spec

from benchmarks.building import GB, MIB, TOKENISED, has_kenlm, ingest, lmplz
from benchmarks.measuring import ngramdb, run

SMALL_TRIE = ("-q", 8, "-b", 8, "-a", 22, "trie")


def files(inputs, table):
    """Making a model's files, and their sizes."""
    ngm, small, arpa, probing, trie = _paths(inputs)
    store, built = ingest(inputs, "other", inputs.train, *TOKENISED)
    to_ngm = ngramdb("export", "c", ngm, "--db", store).seconds
    to_arpa = ngramdb("export", "c", arpa, "--db", store).seconds
    ngramdb("export", ngm, small, "--quantize", 8)
    if not has_kenlm():
        table.add("Text to an `.ngm` file", built.seconds + to_ngm)
        table.add("Text to an ARPA file", built.seconds + to_arpa)
        arpa.unlink()
        return
    arpa.unlink()
    estimated = lmplz(inputs, inputs.train, "4G", arpa).seconds
    table.add("Text to a model, beside `lmplz`", built.seconds, estimated)
    table.add("Text to an ARPA file, beside `lmplz`", built.seconds + to_arpa, estimated)
    converted = ngramdb("export", arpa, again := inputs.work / "again.ngm")
    again.unlink()
    binary = run("build_binary", arpa, probing)
    name = "An ARPA file to an `.ngm` file, beside `build_binary`"
    table.add(name, converted.seconds, binary.seconds)
    table.add("Its peak memory", converted.peak_bytes / GB, binary.peak_bytes / GB, unit="GB")
    name = "Text to an `.ngm` file, beside `lmplz` and `build_binary`"
    table.add(name, built.seconds + to_ngm, estimated + binary.seconds)
    if not trie.exists():
        run("build_binary", *SMALL_TRIE, arpa, trie)
    arpa.unlink()
    for name, ours, theirs in (
        ("Size of the `.ngm` file, beside the probing binary", ngm, probing),
        ("Size at `--quantize 8`, beside the small trie", small, trie),
    ):
        table.add(name, ours.stat().st_size / MIB, theirs.stat().st_size / MIB, unit="MiB")
    name = "Perplexity at `--quantize 8`, beside the whole model's"
    table.add(
        name, *(_perplexity(each, inputs.test)["perplexity"] for each in (small, ngm)), unit=""
    )


def frozen(inputs, table):
    """Scoring from those files."""
    ngm, small, _, probing, trie = _paths(inputs)
    if not small.exists():
        files(inputs, table)
    ten, garbled = inputs.repeated(inputs.test), inputs.garbled(inputs.test)
    for name, (model, binary, text, *options) in {
        "The test text ten times": (ngm, probing, ten),
        "The same with `--threads 1`": (ngm, probing, ten, "--threads", 1),
        "The same, half of it unknown words": (ngm, probing, garbled),
        "The test text once": (ngm, probing, inputs.test),
        "Ten times, from KenLM's probing binary": (probing, probing, ten),
        "Ten times, at `--quantize 8`, beside the small trie": (small, trie, ten),
        "Ten times, from that trie, beside it": (trie, trie, ten),
    }.items():
        if has_kenlm():
            _query(binary, inputs.test)  # Both sides read from the cache.
        if model.exists():
            _perplexity(model, inputs.test)
            ours = ngramdb("perplexity", model, text, *options).seconds
            table.add(name, ours, _query(binary, text) if has_kenlm() else None)
    if has_kenlm() and find_spec("kenlm"):
        printed = run(sys.executable, "-m", "benchmarks.calls", ngm, probing, inputs.test).output
        for name, pair in json.loads(printed).items():
            table.add(name, *(1e6 * each for each in pair), unit="µs")


def tokenizers(inputs, table):
    """Frozen models that KenLM cannot stand beside, since they tokenise or mix."""
    books, prose = inputs.text("books", "train"), inputs.prose("books")
    ngm, pieces = inputs.work / "other.ngm", ("--tokenizer", _trained_pieces(inputs, prose))
    for name, train, text, options in (
        ("Raw prose", inputs.train, inputs.prose(), ()),
        ("The prose of `books` by SentencePiece", prose, inputs.repeated(prose), pieces),
        ("`books` by `chars` at order 8", books, books, ("--tokenizer", "chars", "--order", 8)),
    ):
        store, _ = ingest(inputs, "other", train, *options)
        ngramdb("export", "c", ngm, "--db", store)
        _add_rate(table, name, ngm, text)
    store, _ = ingest(inputs, "other", inputs.train, *TOKENISED)
    ngramdb("ingest", "books", books, *TOKENISED, "--db", store)
    ngramdb("export", "c", ngm, "--mix", "books", "--db", store)
    _add_rate(table, "A mixture of it and `books`", ngm, inputs.repeated(inputs.test))


def next_tokens(inputs, table):
    """Whole distributions over GPT-2's pieces, beside tokengrams' counts of the next token."""
    if not find_spec("tokengrams"):
        return
    ngm = inputs.work / f"{inputs.corpus}.gpt2.ngm"
    if not ngm.exists():
        options = "--tokenizer", "hf:openai-community/gpt2", "--sentences", "lines"
        store, _ = ingest(inputs, "gpt2", inputs.train, *options)
        ngramdb("export", "c", ngm, "--db", store)
        store.unlink()
    printed = run(sys.executable, "-m", "benchmarks.next_tokens", ngm, inputs.train, inputs.test)
    times = {name: 1000 * seconds for name, seconds in json.loads(printed.output).items()}
    name = "`log10_next` of 32 contexts, beside tokengrams' `batch_count_next`"
    table.add(name, times["ours"], times["theirs"], unit="ms")
    table.add("A process's first such call", times["first"], unit="ms")


def _paths(inputs):
    kinds = "ngm", "small.ngm", "arpa", "probing", "small.trie"
    return [inputs.work / f"{inputs.corpus}.{kind}" for kind in kinds]


def _perplexity(model, text):
    return json.loads(ngramdb("perplexity", model, text, "--format", "json").output)[0]


def _query(binary, text):
    return run("query", "-v", "summary", binary, stdin=text).seconds


def _add_rate(table, name, model, text):
    scored = ngramdb("perplexity", model, text, "--format", "json")
    rate = json.loads(scored.output)[0]["tokens"] / scored.seconds / 1e6
    table.add(name, rate, unit="million tokens/s")


def _trained_pieces(inputs, text):
    from sentencepiece import SentencePieceTrainer

    model = inputs.work / "pieces.model"
    if not model.exists():
        prefix = model.with_suffix("")
        SentencePieceTrainer.train(input=text, model_prefix=prefix, vocab_size=8000, minloglevel=2)
    return model
