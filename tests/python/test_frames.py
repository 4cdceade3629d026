"""pandas, polars and Arrow tables, and files."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fsel
from conftest import CHURN, CHURN_CAUSES, ROOT, command_result, without_source

KINDS = {
    "pandas": pd.read_parquet,
    "pandas, objects": lambda path: pd.read_parquet(path).astype(object),
    "pandas, nullable": lambda path: pd.read_parquet(path, dtype_backend="numpy_nullable"),
    "pandas, on Arrow": lambda path: pd.read_parquet(path, dtype_backend="pyarrow"),
    "pandas, categories": lambda path: pd.read_parquet(path).astype({"contract": "category", "age": "category"}),
    "polars": pl.read_parquet,
    "polars, categories": lambda path: pl.read_parquet(path).cast({"contract": pl.Categorical}),
    "polars, lazy": pl.scan_parquet,
    "Arrow": pq.read_table,
    "Arrow, sliced batches": lambda path: pa.Table.from_batches(pq.read_table(path).to_batches(7)).to_reader(),
    "path": lambda path: path,
}


@pytest.fixture(scope="module")
def parquet(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "churn.parquet"
    pd.read_csv(CHURN, parse_dates=["signed_up"]).to_parquet(path)
    return path


@pytest.fixture(scope="module")
def expected(parquet):
    return without_source(command_result("forward", parquet, "-c", "cmim"))


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_table_gives_the_result_of_the_command(kind, parquet, expected):
    result = fsel.select(KINDS[kind](parquet), criterion="cmim")
    assert set(result.selected) == CHURN_CAUSES
    assert without_source(result) == expected


def test_a_tall_frame_gives_the_result_of_the_command(parquet, tmp_path):
    tall = pd.concat([pd.read_parquet(parquet)] * 3, ignore_index=True)
    tall.to_parquet(tmp_path / "tall.parquet")
    assert without_source(fsel.select(tall, k=4)) == without_source(
        command_result("forward", tmp_path / "tall.parquet", "-k", 4)
    )


@pytest.mark.parametrize("wrap", [pd.Series, pd.Categorical, pl.Series, pa.array, np.array, list])
@pytest.mark.parametrize("kind", ["pandas", "polars", "Arrow", "path"])
def test_the_target_may_be_any_array(kind, wrap, parquet, expected, tmp_path):
    frame = pd.read_parquet(parquet)
    target = wrap(frame.pop("churned").tolist())
    frame.to_parquet(tmp_path / "features.parquet")
    result = fsel.select(KINDS[kind](tmp_path / "features.parquet"), target, criterion="cmim")
    assert result.to_dict()["steps"] == expected["steps"]


def test_a_target_taken_from_the_frame_is_no_candidate(parquet):
    frame = pd.read_parquet(parquet)
    result = fsel.select(frame, frame["churned"], criterion="cmim")
    assert (result.target, set(result.selected)) == ("churned", CHURN_CAUSES)


def test_an_array_leaves_the_column_of_its_name_and_the_default_target_alone(parquet):
    frame = pd.read_parquet(parquet)
    result = fsel.select(frame, group=frame["tenure_months"] % 20, criterion="cmim", k=5)
    assert (result.target, set(result.selected)) == ("churned", CHURN_CAUSES)


def test_arrow_types_are_read_as_the_command_reads_them():
    path = ROOT / "fixtures" / "arrow" / "types.parquet"
    found = fsel.inspect(pq.read_table(path), quiet=True).to_dict()
    assert found["columns"] == command_result("inspect", path)["columns"]


def test_the_types_that_only_pandas_has_are_read():
    days = pd.date_range("2024-03-01", periods=12, tz="Europe/Paris")
    frame = pd.DataFrame(
        {
            "zoned": days,
            "month": days.tz_localize(None).to_period("D"),
            "band": pd.cut([*range(11), np.nan], 3),
            "rare": pd.arrays.SparseArray([0.0] * 10 + [2.0, 3.0], fill_value=0),
            "ticked": pd.array([True, False, None] * 4),
            7: [pd.NA, pd.NaT, "a", "b"] * 3,
        }
    )
    found = [(column.name, column.type, column.distinct, column.missing) for column in fsel.inspect(frame).columns]
    assert found == [
        ("zoned", "date", 12, 0),
        ("month", "date", 12, 0),
        ("band", "text", 3, 1),
        ("rare", "number", 3, 0),
        ("ticked", "boolean", 2, 4),
        ("7", "text", 2, 6),
    ]


def test_pandas_needs_no_pyarrow():
    script = f"""
import sys; sys.modules["pyarrow"] = None
import fsel, pandas
print(*fsel.select(pandas.read_csv({str(CHURN)!r}), criterion="cmim").selected)
"""
    assert set(subprocess.check_output([sys.executable, "-c", script], text=True).split()) == CHURN_CAUSES


def test_repeated_names_are_told_apart(planted):
    x, y = planted
    frame = pd.DataFrame(x[:, [0, 5]], columns=["a", "a"])
    with pytest.warns(fsel.FselWarning, match="both named `a`"):
        result = fsel.select(frame, y, k=1)
    np.testing.assert_array_equal(result.transform(frame), x[:, [5]])


@pytest.mark.parametrize("kind", ["pandas, categories", "polars, categories", "Arrow"])
def test_transform_keeps_the_kind_of_table_and_its_types(kind, parquet):
    table, result = KINDS[kind](parquet)[5:50], fsel.select(parquet, criterion="cmim")
    expected = table.select(result.selected) if kind == "Arrow" else table[result.selected]
    assert result.transform(table).equals(expected)


@pytest.mark.parametrize("wrap", [pd.DataFrame, pl.DataFrame, pa.table])
def test_transform_puts_a_product_in_its_place(wrap, planted):
    x, _ = planted
    columns = dict(zip("abcd", x.T, strict=False))
    a, b, c, d = columns.values()
    result = fsel.select(columns, 4 * a + 3 * b * c + 2 * d, criterion="r2", products=1, k=3)
    assert result.selected == ["a", "b*c", "d"]
    taken = result.transform(wrap(columns))
    assert type(taken) is type(wrap(columns))
    assert pa.table(taken).column_names == result.selected
    np.testing.assert_allclose(np.array(taken["b*c"]), (b - b.mean()) * (c - c.mean()), atol=1e-12)
