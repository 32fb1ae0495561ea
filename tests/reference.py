"""Every model again, with dictionaries and from the definitions, to check the SQL against."""

import math
from collections import Counter, defaultdict
from functools import cache
from itertools import pairwise
from statistics import linear_regression

START, END, UNK = "<s>", "</s>", "<unk>"


def count_ngrams(sentences, order, marked=True):
    counts = Counter()
    for sentence in sentences:
        tokens = [START, *sentence, END] if marked else sentence
        for n in range(1, order + 1):
            counts.update(tuple(tokens[i : i + n]) for i in range(len(tokens) - n + 1))
    return counts


def simple_good_turing(spectrum):
    """Each count's smoothed value, and the unseen mass."""
    total, rising = sum(c * n for c, n in spectrum.items()), sorted(spectrum)
    unseen = min(max(spectrum.get(1, 0) / total, 1 / (total + 1)), total / (total + 1))
    estimates = {c: c for c in rising}
    if len(rising) > 1:
        edges = [0, *rising, 2 * rising[-1] - rising[-2]]
        z = [2 * spectrum[c] / (edges[i + 2] - edges[i]) for i, c in enumerate(rising)]
        slope = linear_regression(list(map(math.log, rising)), list(map(math.log, z))).slope
        on_line = False
        for c in rising:
            here, above = spectrum[c], spectrum.get(c + 1, 0)
            line, turing = (c + 1) * ((c + 1) / c) ** slope, (c + 1) * above / here
            variance = (c + 1) ** 2 * above / here**2 * (1 + above / here)
            on_line = on_line or not above or abs(turing - line) <= 1.65 * math.sqrt(variance)
            estimates[c] = line if on_line else turing
    scale = total * (1 - unseen) / sum(estimates[c] * spectrum[c] for c in rising)
    return {c: estimates[c] * scale for c in rising}, unseen


class Reference:
    def __init__(self, sentences, order, smoothing="kneser-ney", marked=True, words=(), **options):
        self.order, self.smoothing, self.marked, self.options = order, smoothing, marked, options
        counts = count_ngrams(sentences, order, marked)
        del counts[START,]
        self.vocabulary = {gram[0] for gram in counts if len(gram) == 1} | {UNK, *words}
        self.size = len(self.vocabulary)
        if smoothing == "kneser-ney":
            before = Counter(gram[1:] for gram in counts)
            if not marked:
                before.update({tuple(s[:n]) for s in sentences for n in range(1, order + 1)})
            counts = {
                gram: count if len(gram) == order or gram[0] == START else before[gram]
                for gram, count in counts.items()
            }
        self.after, self.spectra = defaultdict(dict), defaultdict(Counter)
        for gram, count in counts.items():
            self.after[gram[:-1]][gram[-1]] = count
            self.spectra[len(gram)][count] += 1
        self._p = cache(getattr(self, smoothing.replace("-", "_")))

    def prob(self, word, context=()):
        known = [t if t in self.vocabulary or t == START else UNK for t in [*context, word]]
        return self._p(known[-1], tuple(known[-self.order : -1]))

    def sentence(self, tokens):
        padded = [START, *tokens, END] if self.marked else tokens
        return [self.prob(padded[i], padded[:i]) for i in range(self.marked, len(padded))]

    def _stats(self, w, h):
        seen = self.after.get(h, {})
        return seen.get(w, 0), sum(seen.values()), seen

    def _lower(self, w, h):
        return self._p(w, h[1:]) if h else 1 / self.size

    def mle(self, w, h):
        count, total, _ = self._stats(w, h)
        return count / total if total else 0

    def add_k(self, w, h):
        count, total, _ = self._stats(w, h)
        k = self.options.get("k", 1)
        return (count + k) / (total + k * self.size)

    laplace = add_k

    def discounts(self, n):
        if "discount" in self.options:
            return [0] + [self.options["discount"]] * 3
        t = self.spectra[n]
        if t[1] and t[2] and t[3]:
            y = t[1] / (t[1] + 2 * t[2])
            found = [j - (j + 1) * y * t[j + 1] / t[j] for j in (1, 2, 3)]
            if all(1e-12 < d <= j for j, d in enumerate(found, 1)):
                return [0, *found]
        return [0, 0.5, 1, 1.5]

    def kneser_ney(self, w, h):
        count, total, seen = self._stats(w, h)
        if not total:
            return self._lower(w, h)
        d = self.discounts(len(h) + 1)
        freed = sum(d[min(c, 3)] for c in seen.values())
        return (count - d[min(count, 3)] + freed * self._lower(w, h)) / total

    def witten_bell(self, w, h):
        count, total, seen = self._stats(w, h)
        lower = self._lower(w, h)
        return (count + len(seen) * lower) / (total + len(seen)) if total else lower

    def absolute(self, w, h):
        count, total, seen = self._stats(w, h)
        d, lower = self.options.get("discount", 0.75), self._lower(w, h)
        return (max(count - d, 0) + d * len(seen) * lower) / total if total else lower

    def jelinek_mercer(self, w, h):
        count, total, _ = self._stats(w, h)
        weight, lower = self.options.get("weights", [0.5] * 10)[len(h)], self._lower(w, h)
        return weight * count / total + (1 - weight) * lower if total else lower

    def stupid_backoff(self, w, h):
        count, total, _ = self._stats(w, h)
        return count / total if count else 0.4 * (self._p(w, h[1:]) if h else 1 / total)

    def good_turing(self, w, h):
        count, total, _ = self._stats(w, h)
        t = self.spectra[1]
        if not count:
            return t[1] / total
        return ((count + 1) * t[count + 1] / t[count] if t[count + 1] else count) / total

    def simple_good_turing(self, w, h):
        count, total, seen = self._stats(w, h)
        smoothed, unseen = simple_good_turing(dict(self.spectra[1]))
        receivers = self.vocabulary - seen.keys() | {UNK}
        return smoothed.get(count, 0) / total + (w in receivers) * unseen / len(receivers)

    def _katz_kept(self, n):
        t = self.spectra[n]
        if all(t[c] for c in range(1, 7)) and 6 * t[6] != t[1]:
            high = 6 * t[6] / t[1]
            d = {c: (u * t[u] / (c * t[c]) - high) / (1 - high) for c, u in pairwise(range(1, 7))}
            if all(1e-12 < ratio < 1 - 1e-12 for ratio in d.values()):
                return lambda c: c * d.get(c, 1)
        return lambda c: c - 0.75

    def katz(self, w, h):
        count, total, seen = self._stats(w, h)
        if not total:
            return self._lower(w, h)
        if h and len(seen) == self.size:
            return count / total
        kept = self._katz_kept(len(h) + 1)
        mass = sum(map(kept, seen.values()))
        total += mass == total
        own, left = (kept(count) / total if count else 0), 1 - mass / total
        if not h:
            return own + left / self.size
        return own or left * self._lower(w, h) / (1 - sum(self._lower(v, h) for v in seen))


def read_arpa(path):
    """Each n-gram's log10 probability and back-off weight."""
    model = {}
    for line in path.read_text("utf-8").splitlines():
        if "\t" in line:
            probability, gram, *backoff = line.split("\t")
            model[tuple(gram.split(" "))] = (float(probability), float(*backoff))
    return model


def arpa_prob(model, word, context):
    context = tuple(context)
    if (*context, word) in model:
        return 10 ** model[*context, word][0]
    return 10 ** model.get(context, (0, 0))[1] * arpa_prob(model, word, context[1:])
