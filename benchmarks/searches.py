"""Time warm searches and tables, and print their seconds as JSON: STORE."""

import json
import statistics
import sys
import time

import ngramdb

PATTERNS = ("harpoon", "the", "*ness")


def seconds(call, *arguments, **options):
    """The median of three calls, after one that warms the caches."""
    times = []
    for _ in range(4):
        began = time.perf_counter()
        call(*arguments, **options)
        times.append(time.perf_counter() - began)
    return statistics.median(times[1:])


def main(store):
    corpus, found = ngramdb.connect(store, read_only=True)["c"], {}
    searches = {
        "count": corpus.count,
        "count --where": lambda each: corpus.count(each, where="part % 2 = 0"),
        "top --match": lambda each: corpus.top(match=f"{each} *"),
        "top --match --dispersion": lambda each: corpus.top(match=each, dispersion=True),
        "trend": lambda each: corpus.trend(each, by="part // 10"),
        "collocates": corpus.collocates,
        "concordance --limit 100": lambda each: corpus.concordance(each, limit=100),
        "concordance --limit 100 --sort R1,L2": lambda each: corpus.concordance(
            each, limit=100, sort="R1,L2"
        ),
        "concordance --sample 100": lambda each: corpus.concordance(each, sample=100),
        "concordance": corpus.concordance,
    }
    for name, search in searches.items():
        found |= {f"`{name}` of `{each}`": seconds(search, each) for each in PATTERNS}
    found["`top --dispersion`"] = seconds(corpus.top, dispersion=True)
    found["`top -n 2 --min-documents 10`"] = seconds(corpus.top, 2, min_documents=10)
    found["`documents --diversity`"] = seconds(corpus.documents, diversity=True)
    print(json.dumps(found))


if __name__ == "__main__":
    main(sys.argv[1])
