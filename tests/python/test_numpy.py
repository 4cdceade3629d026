"""Arrays and plain Python data, which need no other library."""

import datetime
import decimal

import numpy as np
import pytest

import fsel


def scores(table, target):
    result = fsel.select(table, target, search="rank", criterion="pearson")
    return {step.feature: step.raw for step in result.steps}


def correlations(x, y):
    found = {f"x{at}": np.corrcoef(column.astype(float), y)[0, 1] for at, column in enumerate(x.T)}
    return pytest.approx(found, abs=1e-6)


def facts(table):
    return {column.name: (column.type, column.missing) for column in fsel.inspect(table, quiet=True).columns}


def unaligned(x):
    return np.frombuffer(b"\0" + x.T.tobytes(), offset=1).reshape(x.T.shape).T


def test_the_planted_columns_are_selected(planted):
    x, y = planted
    result = fsel.select(x, y)
    assert (result.selected, result.indices, result.task) == (["x5", "x2"], [5, 2], "regression")
    np.testing.assert_array_equal(result.transform(x[:7]), x[:7, [5, 2]])


def test_the_target_is_the_last_column_or_a_position(planted):
    x, y = planted
    assert fsel.select(np.column_stack([x, y]), k=2).selected == ["x5", "x2"]
    assert fsel.select(np.column_stack([y, x]), 0, k=2, exclude=[6]).selected[0] == "x3"


@pytest.mark.parametrize(
    "layout",
    [
        np.ascontiguousarray,
        np.asfortranarray,
        unaligned,
        lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
        lambda x: np.repeat(x, 2, axis=0)[::2],
        lambda x: x.astype(">f8"),
        lambda x: x.astype(object),
        lambda x: x.tolist(),
    ],
)
def test_any_layout_gives_the_same_cells(layout):
    # More rows and columns than one tile of the copy has, and no multiple of it.
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(150, 75)), rng.normal(size=150)
    assert scores(layout(x), y) == correlations(x, y)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "g"])
def test_any_type_of_number_gives_the_same_cells(dtype, order):
    rng = np.random.default_rng(2)
    cells = rng.integers(0, 2 if dtype == "?" else 60, size=(100, 3))
    # Past the sign's bit, where a signed type and an unsigned one differ.
    cells += {"i": -30, "u": 100}.get(dtype[0], 0)
    y = rng.normal(size=100)
    assert scores(cells.astype(dtype, order), y) == correlations(cells, y)


def test_objects_get_the_type_that_holds_them():
    day = datetime.date(2024, 1, 1)
    cells = {
        "truths": [True, np.False_, None],
        "numbers": [1, decimal.Decimal("2.5"), np.float32("nan")],
        "texts": ["a", 3, float("nan")],
        "days": [day, day.replace(month=2, day=20), None],
        "lists": [[1], {"a": 2}, None],
    }
    table = {name: np.array(column * 4, object) for name, column in cells.items()}
    assert facts(table) == {
        "truths": ("boolean", 4),
        "numbers": ("number", 4),
        "texts": ("text", 4),
        "days": ("date", 4),
        "lists": ("nested", 0),
    }


def test_masks_and_times_have_their_gaps():
    table = {
        "masked": np.ma.masked_equal([1, 2, 3, 3], 3),
        "days": np.array(["2024-01-01", "NaT", "2024-03-01", "2024-05-01"], "M8[D]"),
        "waits": np.array([5, 7, "NaT", 1], "m8[ns]"),
        "words": np.array(["a", "b", "a", "b"]),
    }
    assert facts(table) == {"masked": ("number", 2), "days": ("date", 1), "waits": ("number", 1), "words": ("text", 0)}


def test_records_have_named_columns(planted):
    x, y = planted
    records = np.rec.fromarrays([x[:, 0], x[:, 5], y], names="noise,cause,y")
    assert fsel.select(records, "y", k=1).selected == ["cause"]


def test_a_list_of_strings_is_classes_if_one_repeats(planted):
    x, y = planted
    assert fsel.select(x, ["high" if value > 0 else "low" for value in y], k=1).selected == ["x5"]


def test_transform_rebuilds_a_product(planted):
    x, _ = planted
    result = fsel.select(x, x[:, 1] * x[:, 4], search="rank", products=1, k=1)
    centred = x - x.mean(axis=0)
    np.testing.assert_allclose(result.transform(x), centred[:, [1]] * centred[:, [4]], atol=1e-12)
