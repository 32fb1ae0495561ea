"""Print, as JSON, the mean seconds of a keystroke's completions and of `choose`: MODEL TEXT.

MODEL is an `.ngm` file, or a store that has the corpus `c`.
"""

import json
import sys
import time
from itertools import islice

import ngramdb

WARMING, TIMED = 2000, 3000


def main(path, text):
    is_frozen = path.endswith(".ngm")
    model = ngramdb.load(path) if is_frozen else ngramdb.connect(path, read_only=True)["c"].model()
    with open(text, encoding="utf-8") as file:
        lines = [line.strip() for line in islice(file, 0, None, 50)]
    keystrokes = (line[:end] for line in lines for end in range(min(len(line), 80)))

    def mean(count, **options):
        """Each call is of a text that has not been asked about yet."""
        typed, began = list(islice(keystrokes, count)), time.perf_counter()
        for each in typed:
            model.complete(each, partial=True, **options)
        return (time.perf_counter() - began) / len(typed)

    if not is_frozen:
        mean(WARMING // 10)
        return print(json.dumps({"word": mean(TIMED // 10)}))
    mean(WARMING)
    found = {"word": mean(TIMED), "typos": mean(TIMED, typos=1), "words": mean(TIMED // 5, words=3)}
    began = time.perf_counter()
    model.choose("it is over their|there by the * of the house .")
    print(json.dumps(found | {"choose": time.perf_counter() - began}))


if __name__ == "__main__":
    main(*sys.argv[1:])
