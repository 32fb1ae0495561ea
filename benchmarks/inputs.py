"""The benchmark's inputs, each made once from the tokenised training and test text."""

import csv
import json
import lzma
import re
import shutil
import sys
import textwrap
import zlib
from itertools import islice

from benchmarks.measuring import ngramdb, run


class Inputs:
    def __init__(self, data, corpus, work):
        self.data, self.corpus, self.work = data, corpus, work
        self.train, self.test = self.text(corpus, "train"), self.text(corpus, "test")

    def of(self, corpus):
        return Inputs(self.data, corpus, self.work)

    def _made(self, name, write):
        path = self.work / name
        if not path.exists():
            draft = path.with_name(f"{path.name}.partial")
            with open(draft, "w", encoding="utf-8", newline="") as file:
                write(file)
            draft.rename(path)
        return path

    def text(self, corpus, part):
        plain = self.data / f"{corpus}.{part}.txt"
        if plain.exists():
            return plain

        def write(file):
            with lzma.open(f"{plain}.xz", "rt", encoding="utf-8") as packed:
                shutil.copyfileobj(packed, file)

        return self._made(plain.name, write)

    def lines(self, path=None):
        with open(path or self.train, encoding="utf-8") as file:
            yield from file

    def one_percent(self):
        """Held-out sentences from all over the corpus, with 1% of its tokens."""
        every = round(100 * self.test.stat().st_size / self.train.stat().st_size)
        lines = islice(self.lines(self.test), 0, None, every)
        return self._made(f"{self.corpus}.1%.txt", lambda file: file.writelines(lines))

    def repeated(self, path):
        return self._made(
            f"repeated.{path.name}", lambda file: file.write(path.read_text("utf-8") * 10)
        )

    def garbled(self, path):
        """Ten copies, in which every other word has one of 50,000 endings."""

        def write(file):
            for number, line in enumerate(self.lines(self.repeated(path))):
                words = line.split()
                words[::2] = [f"{word}~{number % 50_000}" for word in words[::2]]
                file.write(" ".join(words) + "\n")

        return self._made(f"garbled.{path.name}", write)

    def prose(self, corpus=None):
        """The text as people write it: capitals, attached punctuation, wrapped paragraphs."""
        corpus = corpus or self.corpus

        def write(file):
            lines = self.lines(self.text(corpus, "train"))
            while sentences := list(islice(lines, 8)):
                paragraph = " ".join(each.strip().capitalize() for each in sentences)
                paragraph = re.sub(r" (?=[.,;:!?)'])|(?<=[(']) ", "", paragraph)
                rows = textwrap.wrap(paragraph, 72, break_long_words=False, break_on_hyphens=False)
                file.write("\n".join(rows) + "\n\n")

        return self._made(f"{corpus}.prose.txt", write)

    def tokenised_prose(self, store):
        """The very sentences and tokens that ingest made of the prose."""

        def write(file):
            query = "SELECT array_to_string(tokens, ' ') FROM sentences ORDER BY position"
            listed = self.work / "listed.tsv"
            ngramdb("sql", query, "--output", listed, "--db", store)
            csv.field_size_limit(2**30)
            with open(listed, encoding="utf-8", newline="") as rows:
                file.writelines(
                    f"{row[0]}\n" for row in islice(csv.reader(rows, delimiter="\t"), 1, None)
                )

        return self._made(f"{self.corpus}.tokenised.txt", write)

    def million_lines(self):
        return self._made(
            f"{self.corpus}.lines.txt", lambda f: f.writelines(islice(self.lines(), 10**6))
        )

    def million_records(self, suffix):
        """The same lines, each a record with an id and a year."""
        path = self.work / f"{self.corpus}.rows.{suffix}"
        if not path.exists():
            # In a process of its own, since a child's peak memory starts from its parent's.
            run(sys.executable, "-m", "benchmarks.records", self.million_lines(), path)
        return path

    def shards(self, count, lines_each):
        """JSON Lines files, each of five times the test text, in records of so many sentences."""
        folder = self.work / f"{self.corpus}.shards.{count}.{lines_each}"
        folder.mkdir(exist_ok=True)

        def write(file):
            lines = (line for _ in range(5) for line in self.lines(self.test))
            for number, text in enumerate(iter(lambda: "".join(islice(lines, lines_each)), "")):
                record = {"id": number, "source": f"page-{number}", "text": text.rstrip("\n")}
                file.write(json.dumps(record) + "\n")

        for number in range(count):
            self._made(f"{folder.name}/{number}.jsonl", write)
        return folder

    def questions(self):
        """Ten thousand records of two sentences. A tenth of them come from the training text."""

        def write(file):
            fresh, leaked = self.lines(self.test), islice(self.lines(), 0, None, 500)
            for number in range(10_000):
                text = next(fresh) + next(fresh if number % 10 else leaked)
                file.write(json.dumps({"text": text}) + "\n")

        return self._made(f"{self.corpus}.questions.jsonl", write)

    def formats(self):
        folder = self.work / "formats"
        if not (folder / "10000").exists():
            folder.mkdir(exist_ok=True)
            run(sys.executable, "-m", "benchmarks.formats", "write", self.prose("books"), folder)
        return folder

    def in_parts(self):
        """The training text as files of 15,000 lines, whose names number them."""
        folder, lines = self.work / f"{self.corpus}.parts", self.lines()
        folder.mkdir(exist_ok=True)
        for number, part in enumerate(iter(lambda: "".join(islice(lines, 15_000)), "")):
            (folder / f"{number}.txt").write_text(part, "utf-8")
        return folder

    def tenfold(self, path):
        return self.copies(path, 10)

    def copies(self, path, count):
        """After the first, 25%, 30%, … 65%, 25%, … of each copy's word types have new names."""

        class Names(dict):
            def __init__(self, copy):
                self.copy = copy

            def __missing__(self, word):
                lot = zlib.crc32(f"{word} {self.copy} {word}".encode()) % 100
                share = 25 + 5 * ((self.copy - 1) % 9)
                self[word] = f"{word}{self.copy}_" if self.copy and lot < share else word
                return self[word]

        def write(file):
            for copy in range(count):
                name = Names(copy).__getitem__
                file.writelines(
                    " ".join(map(name, line.split())) + "\n" for line in self.lines(path)
                )

        return self._made(f"{count}.{path.name}", write)
