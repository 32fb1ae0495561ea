"""A field compares and sorts as what its values are, or says why it cannot."""

import json

import pytest

from ngramdb import InputError, OptionError
from tests.corpora import write


def with_values(db, values, name="a.csv", **options):
    """A document for each value, whose number of tokens is its place from 1."""
    if name.endswith(".csv"):
        lines = ["x;text", *(f"{value};{'a ' * n}" for n, value in enumerate(values, 1))]
    else:
        lines = [json.dumps({"x": value, "text": "a " * n}) for n, value in enumerate(values, 1)]
    return db.ingest("c", write(name, "\n".join(lines)), order=1, **options)


def places(corpus, where):
    return list(corpus.documents(where=where).tokens)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
@pytest.mark.parametrize(
    ("values", "numbers"),
    [
        (["10", "2", "1", "NA", "N/A", "NaN", "null", "-", "#DIV/0!"], [1, 2, 10]),
        (["10,5", "2,25", "-1"], [-1, 2.25, 10.5]),
        (["1,200,000", "1,200", "3"], [3, 1200, 1_200_000]),
        (["1,200.5", "1,200", "0.125"], [0.125, 1200, 1200.5]),
        (["1.234,5", "1.200", "1.125"], [1125, 1200, 1234.5]),
        (["1.200", "1.125", "1.000"], [1, 1.125, 1.2]),
        (["12 000", "2\u202f000", "1'000"], [1000, 2000, 12_000]),
        (["1,00,000", "2,000", "−4"], [-4, 2000, 100_000]),
    ],
)
def test_numbers_as_people_write_them(db, name, values, numbers):
    corpus = with_values(db, values, name)
    assert list(corpus.trend("a", by="x").x.dropna()) == numbers
    assert places(corpus, f"x >= {numbers[1]}") == [1, 2]


@pytest.mark.parametrize(
    "values",
    [
        ["13/01/2022", "02/11/2021", "05/03/2022"],
        ["1/13/2022", "11/2/2021", "3/5/2022"],
        ["1/13/22", "11/2/21", "3/5/22"],
        ["13.01.2022", "02.11.2021", "05.03.2022"],
        ["2022/1/13", "2021/11/2", "2022/3/5"],
        ["2022-01-13", "2021-11-02", "2022-03-05", "NA"],
        ["13-Jan-22", "2-Nov-21", "5-Mar-22"],
        ["January 13, 2022", "Tuesday, 2nd November 2021", "Mar. 5 2022"],
        [
            "Thu Jan 13 00:00:00 +0000 2022",
            "Tue, 2 Nov 2021 00:00:00 GMT",
            "5 Mar 2022 0:00:00.000",
        ],
    ],
)
def test_dates_as_people_write_them(db, values):
    corpus = with_values(db, values)
    assert list(corpus.trend("a", by="x").x.dropna()) == ["2021-11-02", "2022-01-13", "2022-03-05"]
    for where in ("x >= '2022-01-01'", "x >= '2022'", "year(x) = 2022", "x LIKE '2022%'"):
        assert places(corpus, where) == [1, 3]
    with pytest.raises(OptionError, match="with the year first"):
        places(corpus, "x >= '13/01/22'")


def test_times_are_in_the_order_of_time(db):
    values = ["1/13/2022 1:05 PM", "1/13/2022 9:30 AM", "2022-01-13T07:00:00+05:00"]
    assert list(with_values(db, values).trend("a", by="x")["count"]) == [3, 2, 1]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["01/02/2022", "03/01/2022"], "'x' holds dates such as '01/02/2022'.*\n.*`dates='dmy'`"),
        (["13/02/2022", "02/14/2022"], "'x' holds dates such as '02/14/2022'.*\n.*`dates='dmy'`"),
        (["13/02/2022", "14/02/2022", "soon"], "'x' holds dates, but also 'soon'"),
        (["1,234", "12"], "'x' holds '1,234'.*\n.*replace"),
        (["1.200", "15.000", "1.125", "950"], "'x' holds '1.200'"),
        (["1,234", "1,5", "2.5"], "'x' holds '1,234'"),
    ],
)
def test_values_with_two_readings_are_listed_but_not_put_in_order(db, values, message):
    corpus = with_values(db, values)
    assert list(corpus.documents().x) == values and places(corpus, "x IS NOT NULL")
    for call in (lambda: places(corpus, "x > '2'"), lambda: corpus.trend("a", by="x")):
        with pytest.raises(OptionError, match=message):
            call()


@pytest.mark.parametrize(("order", "later"), [("dmy", [1]), ("mdy", [2])])
def test_dates_says_which_comes_first_and_is_remembered(db, order, later):
    with_values(db, ["01/02/2022", "03/01/2022"])
    assert places(db.ingest("c", "a.csv", dates=order), "x >= '2022-02-01'") == later
    assert places(with_values(db, ["01/02/22", "03/01/22"]), "x >= '2022-02-01'") == later
    with pytest.raises(InputError, match="line 2: '13/13/2022' is no date"):
        with_values(db, ["13/13/2022"])


@pytest.mark.parametrize("values", [["007", "12"], ["NA", "NZ"], ["1.2.3", "1.2.10"], ["-", "-"]])
def test_codes_stay_text(db, values):
    assert list(with_values(db, values).documents().x) == values


def test_numbers_among_text_keep_their_order(db):
    assert list(with_values(db, ["10", "n.d.", "9"]).trend("a", by="x").x) == ["9", "10", "n.d."]


def test_long_ids_keep_every_digit(db):
    corpus = with_values(db, [2**64 - 1, 2**64 - 2, None], "a.jsonl")
    assert places(corpus, f"x = {2**64 - 2}") == [2]


def test_a_condition_that_falls_back_to_text_also_serves_a_write(db):
    with_values(db, ["2022-01-13", "2021-11-02"])
    assert db.derive("d", "c", where="x >= '2022'").tokens == 1
    assert db.remove("c", where="x < '2022'") == 1


def test_months_and_short_years_are_dates(db):
    corpus = with_values(db, ["Dec 2021", "01/2022", "14/02/55", "14/02/29"])
    assert list(corpus.documents().x) == ["2021-12-01", "2022-01-01", "1955-02-14", "2029-02-14"]


@pytest.mark.parametrize(
    ("values", "meant"), [(["2,5", "1.200"], 1200), (["13/01/2022", "02/03/2022"], "2022-03-02")]
)
def test_a_value_keeps_its_meaning_when_those_that_explained_it_go(db, values, meant):
    corpus = with_values(db, values)
    assert list(db.derive("d", "c", where="tokens = 2").documents().x) == [meant]
    db.remove("c", where="tokens = 1")
    assert list(corpus.documents().x) == [meant]


@pytest.mark.parametrize(
    "values",
    [
        ["13. Januar 2022", "2. November 2021", "5. März 2022"],
        ["Donnerstag, 13. Jan. 2022", "2. Nov. 2021", "5. März 2022, 0:00 Uhr"],
        ["jeudi 13 janvier 2022", "2 novembre 2021", "5 mars 2022 à 00:00"],
        ["13 de enero de 2022", "2 de noviembre de 2021", "5 de marzo de 2022"],
        ["13 января 2022 г.", "2 ноября 2021 г.", "5 марта 2022 г."],
        ["13 stycznia 2022", "2 listopada 2021", "5 marca 2022"],
        ["13 siječnja 2022.", "2 studenoga 2021.", "5 ožujka 2022."],
        ["2022. január 13.", "2021. november 2.", "2022. március 5."],
        ["2022年1月13日", "2021年11月2日", "2022년 3월 5일"],
        ["13-jan-22", "02-nov-21", "05-mrt-22"],
        ["13 janvier 2022 à 0h00", "2021-11-02", "5. März 2022"],
    ],
)
def test_dates_in_other_languages(db, values):
    corpus = with_values(db, values)
    assert list(corpus.trend("a", by="x").x) == ["2021-11-02", "2022-01-13", "2022-03-05"]
    assert places(corpus, "x >= '2022-01-01'") == places(corpus, "year(x) = 2022") == [1, 3]


def test_a_month_of_two_languages_is_read_in_the_corpus_own_or_not_at_all(db):
    assert list(with_values(db, ["2 listopada 2021"], language="hr").documents().x.astype(str)) == [
        "2021-10-02"
    ]
    with pytest.raises(OptionError, match="'2 listopada 2021', which cannot be read as a date"):
        places(with_values(db, ["2 listopada 2021"], replace=True), "x >= '2021-11-01'")


@pytest.mark.parametrize(
    ("values", "unread"),
    [
        (["30. Lenzing 2018", "5. Wonnemond 2017"], "30. Lenzing 2018"),
        (["Spring 2018", "April 2019", "Winter 2019"], "Spring 2018"),
        (["Jan-18", "Feb-19"], "Feb-19"),
        (["2018-03-30", "2019-01-01", "c. 1850"], "c. 1850"),
        (["31/02/2018", "30/02/2019"], "30/02/2019"),
        (["30 มีนาคม 2561"], "30 มีนาคม 2561"),
    ],
)
def test_a_date_that_cannot_be_read_is_never_compared_as_text(db, values, unread):
    corpus = with_values(db, values)
    for where in ("x >= '2019-01-01'", "x BETWEEN '2018' AND '2020'"):
        with pytest.raises(OptionError, match=f"'{unread}', which cannot be read as a date"):
            places(corpus, where)
    assert places(corpus, f"x = '{values[0]}'") == [1] and places(corpus, "x::TEXT >= '0'")


def test_words_beside_a_year_stay_text(db):
    values = ["Budget 2018", "No 3 2019", "Report 2019"]
    assert list(with_values(db, values).trend("a", by="x").x) == values


def test_a_missing_month_is_in_no_range(db):
    assert places(with_values(db, ["2021-11", "NA", "2022-01"]), "x >= '2022-01'") == [3]


def test_a_json_number_is_never_read_again_as_text(db):
    assert list(with_values(db, [1.234, "2,5"], "a.jsonl").documents().x) == [1.234, 2.5]
