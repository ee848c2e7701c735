"""Properties of reading, over generated files."""

import csv
import io
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

FEATURES = ["a", "b", "colour", "noise"]
seeded = settings(
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)

# Each starts with a letter, since the output guards text that a spreadsheet would run.
notes = st.text(
    st.sampled_from(',;|\t"\n \u0301') | st.characters(exclude_categories=["C"]), max_size=12
).map(lambda text: f"n{text}.")
numbers = st.floats(-1e6, 1e6)
colours = st.sampled_from(["red", "green", "blue", "unseen", ""])
tables = st.lists(
    st.fixed_dictionaries(
        {"a": numbers, "b": numbers | st.none(), "colour": colours, "noise": numbers, "note": notes}
    ),
    min_size=1,
    max_size=8,
)
dialects = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(",;|\t"),
        "lineterminator": st.sampled_from(["\n", "\r\n"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    }
)


@pytest.fixture
def predict(keepfit, regressor):
    def run(rows, names, *options, **dialect):
        text = io.StringIO()
        writer = csv.DictWriter(text, names, extrasaction="ignore", **dialect)
        writer.writeheader()
        writer.writerows(rows)
        return keepfit.rows("predict", regressor, "-", *options, input=text.getvalue())

    return run


@seeded
@given(tables, dialects)
def test_text_comes_back_as_it_was_written(predict, rows, dialect):
    kept = predict(rows, [*FEATURES, "note"], "--keep", "note", **dialect)
    expected = [unicodedata.normalize("NFC", row["note"]) for row in rows]
    assert [row["note"] for row in kept] == expected


@seeded
@given(tables, st.permutations([*FEATURES, "note"]), dialects)
def test_column_order_and_dialect_do_not_matter(predict, rows, names, dialect):
    assert predict(rows, names, **dialect) == predict(rows, FEATURES)


@seeded
@given(tables, st.sampled_from(["{:.17e}", "{:+,}", " {:.60g} "]), st.booleans())
def test_the_spelling_of_a_number_does_not_matter(predict, rows, layout, commas):
    marks = str.maketrans(",.", ".,") if commas else {}
    respelled = [
        row
        | {name: layout.format(row[name]).translate(marks) for name in ("a", "noise")}
        | {"b": None}
        for row in rows
    ]
    expected = predict([row | {"b": None} for row in rows], FEATURES)
    assert predict(respelled, FEATURES, "--decimal", "," if commas else ".") == expected


@seeded
@given(tables)
def test_a_row_alone_reads_as_it_does_among_others(predict, rows):
    assert predict(rows[-1:], FEATURES) == predict(rows, FEATURES)[-1:]
