"""Every command as a process, on a large corpus beside a small one."""

import shlex
import shutil

from benchmarks.measuring import ngramdb

# In this order, each finds what it needs. `c` is the training text, and `test` the test text.
COMMANDS = """
ingest c {parts} --tokenizer whitespace --meta-from-name {{part}}.txt
ingest test {test} --tokenizer whitespace
metadata c {sheet} --key part
corpora
documents c
read c 0.txt --first 100 --limit 20
sql "SELECT word, count FROM ngrams WHERE corpus = 'c' AND n = 2 AND previous = 'very'"
sql "FROM next_words('c', ['of', 'the']) LIMIT 10"
sql "FROM token_scores('c', ['one', 'of', 'the', 'best'])"
sql "SELECT text FROM sentences WHERE corpus = 'c' AND document = '0.txt' AND position = 9"
info c
top c -n 3
count c "of the" "*ness"
spectrum c -n 3
matrix c --top 10
prob c best --context "one of the"
prob c best --context "one of the" --steps
next c "one of the"
complete c "one of the b" --words 3
choose c "one of the * of|in the world"
correct c --text "one of the bset in the wrold"
score c {test}
perplexity c {test}
perplexity c {test} --cache 200
generate c --count 10 --seed 1
compare c test
classify {test} --among c --among test
keywords c test -n 2
collocations c
collocates c money
concordance c money
dispersion c money
trend c money --by part
overlap c {test} -n 8
annotate c {records} --output {out}.jsonl
filter c {test} --keep 0.5
dedup {test}
decontaminate c {test}
export c {out}.arpa
export c {out}.ngm
export c {out}.ngm --prune 0,0,1
export c {out}.ngm --max-ngrams 400000
export c {out}.counts
import model {out}.arpa
import counts {out}.counts
derive part c --where "part < 10"
split c train held --fraction 0.1
recount c --order 4
rename part other
remove c --document 0.txt --yes --no-wipe
remove train --yes --no-wipe
remove c --document 1.txt --yes
compact
""".strip().splitlines()


def commands(inputs, table):
    small, large = (_seconds(each) for each in (inputs.of("books"), inputs))
    for command, ours, other in zip(COMMANDS, large, small, strict=True):
        table.add(f"`{command}`", ours, other)


def _seconds(inputs):
    folder = inputs.work / "commands"
    folder.mkdir(exist_ok=True)
    (sheet := folder / "sheet.csv").write_text("part,kind\n0,first\n1,second\n")
    files = {"parts": inputs.in_parts(), "test": inputs.test, "sheet": sheet, "out": folder / "out"}
    files["records"] = inputs.shards(1, 1) / "0.jsonl"
    try:
        return [
            ngramdb(
                *(word.format(**files) for word in shlex.split(command)),
                *("--db", folder / "store.duckdb"),
                stdout=folder / "printed",
            ).seconds
            for command in COMMANDS
        ]
    finally:
        shutil.rmtree(folder)
