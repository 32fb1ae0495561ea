"""Perplexities that KenLM and an exact reference give on public corpora."""

import pytest
from pytest import approx

from ngramdb.models.live.mixture import resolve


@pytest.mark.parametrize(
    ("order", "expected"), [(3, (105.86072, 99.69800)), (5, (96.34190, 90.70736))]
)
def test_books_has_kenlms_perplexity(books, data, order, expected):
    found = books.model(order).perplexity(data / "bench/books.test.txt.xz")
    assert (found.perplexity, found.perplexity_known) == approx(expected, rel=1e-6)
    assert (found.oov, found.tokens) == (787, 135_496)


def test_books_has_kenlms_types_and_discounts(books):
    assert list(books.info().types) == [41_360, 506_834, 1_325_811, 1_910_778, 2_126_653]
    model = books.model()
    levels = model._store.call(lambda session: resolve(session, model._recipe).parts[0].levels)
    found = [float(level[name]) for level in levels[::4] for name in ("d1", "d2", "d3")]
    assert found == approx([0.58331, 1.0005, 1.44473, 0.93518, 1.38111, 1.51512], abs=6e-6)


@pytest.mark.parametrize(
    ("order", "options", "expected"),
    [
        (2, {}, "185.70469"),
        (3, {}, "148.28134"),
        (5, {}, "141.18605"),
        (3, {"discount": 0.75}, "153.70703"),
        (3, {"smoothing": "absolute"}, "169.88383"),
        (3, {"smoothing": "witten-bell"}, "186.31141"),
        (3, {"smoothing": "jelinek-mercer"}, "187.78958"),
        (3, {"smoothing": "add-k", "k": 0.01}, "1039.6616"),
        (3, {"smoothing": "laplace"}, "3307.9177"),
    ],
    ids=str,
)
def test_ptb_has_the_exact_perplexity(ptb, data, order, options, expected):
    found = ptb.model(order, **options).perplexity(data / "ptb/ptb.test.txt")
    assert f"{found.perplexity:#.8g}" == expected
    assert (found.oov, found.tokens) == (0, 82_430)


def test_katz_on_ptb_is_near_srilms(ptb, data):
    found = ptb.model(3, smoothing="katz").perplexity(data / "ptb/ptb.test.txt")
    assert found.perplexity == approx(165.3, rel=0.03)
