"""Folders of Parquet, and databases."""

import sqlite3
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from keepfit import load

pytestmark = pytest.mark.usefixtures("with_converter")


def write(path, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)


def test_partitions_are_columns(keepfit, sample, write_csv):
    rows = sorted(sample(), key=lambda row: row["colour"])
    rows = [row | {"colour": row.pop("colour")} for row in rows]
    pq.write_to_dataset(pa.Table.from_pylist(rows), "sales", ["colour"])
    Path("sales/_SUCCESS").touch()
    Path("sales/.part.crc").write_text("no Parquet")
    model = keepfit.train("sales", "y")
    assert [column["name"] for column in keepfit.json("info", model)["columns"]][-1] == "colour"
    expected = keepfit.rows("predict", model, write_csv("data.csv", rows), "--keep=colour")
    assert keepfit.rows("predict", model, "sales/", "--keep=colour") == expected


def test_parts_may_differ_in_columns_and_types(keepfit, regressor):
    common = {"b": [0.5], "noise": [0.0]}
    write("data/code=007/colour=red/a.parquet", a=pa.array([1], pa.int32()), note=[None], **common)
    write("data/code=a%2Fb/colour=__HIVE_DEFAULT_PARTITION__/a.parquet", a=[1.5], **common)
    write("data/z.parquet", a=[2.0], note=["new"], colour=["blue"], **common)
    rows = keepfit.rows(
        "predict", regressor, "data", *(f"--keep={n}" for n in ("a", "code", "colour", "note"))
    )
    assert [list(row.values())[:4] for row in rows] == [
        ["1", "007", "red", ""],
        ["1.5", "a/b", "", ""],
        ["2", "", "blue", "new"],
    ]


@pytest.mark.parametrize(
    ("stray", "message"),
    [("notes.txt", '"notes.txt" as Parquet'), ("_delta_log/0.json", "a table of Delta Lake")],
)
def test_a_folder_that_holds_more_is_refused(keepfit, regressor, stray, message):
    write("data/a.parquet", a=[1.0])
    Path("data", stray).parent.mkdir(exist_ok=True)
    Path("data", stray).write_text("some text that is no table")
    assert message in keepfit("predict", regressor, "data", status=1).stderr


def test_an_empty_folder_is_refused(keepfit, regressor):
    Path("data").mkdir()
    assert "holds no Parquet file" in keepfit("predict", regressor, "data", status=1).stderr


def test_a_database_gets_the_way_to_pipe_it(keepfit, regressor):
    database = sqlite3.connect("shop.db")
    database.execute("create table sales (a)")
    database.close()
    assert "sqlite3 -csv -header" in keepfit("predict", regressor, "shop.db", status=1).stderr


def test_duckdb_is_read_in_each_of_its_forms(keepfit, regressor, sample, write_csv):
    duckdb = pytest.importorskip("duckdb")
    expected = keepfit.json("predict", regressor, write_csv("data.csv", sample()))["predictions"]
    with duckdb.connect("shop.duckdb") as database:
        database.sql("create table sales as select *, uuid() id, [1] tags from 'data.csv'")
        database.sql("copy sales to 'data.parquet' (parquet_version v2, dictionary_size_limit 1)")
        for form in (lambda rows: rows), (lambda rows: rows.arrow()):
            found = load(regressor).predict(form(database.sql("from sales")))
            assert found.tolist() == [row["prediction"] for row in expected]
    assert keepfit.json("predict", regressor, "data.parquet")["predictions"] == expected
    assert "duckdb -csv" in keepfit("predict", regressor, "shop.duckdb", status=1).stderr
