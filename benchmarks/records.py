"""Write a text's lines as records with an id and a year: TEXT OUTPUT.{csv,jsonl,parquet}."""

import sys
from pathlib import Path

import pandas as pd


def main(text, output):
    lines = text.read_text("utf-8").removesuffix("\n").split("\n")
    ids = pd.RangeIndex(len(lines))
    frame = pd.DataFrame({"id": ids, "year": 1900 + ids // 10_000, "text": lines})
    draft = output.with_name(f"{output.name}.partial")
    if output.suffix == ".csv":
        frame.to_csv(draft, index=False)
    elif output.suffix == ".jsonl":
        frame.to_json(draft, orient="records", lines=True, force_ascii=False)
    else:
        frame.to_parquet(draft)
    draft.rename(output)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
