"""Keywords mean what the command's options mean, and a bad one is named."""

import datetime
import re
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fsel
from conftest import CHURN, HOUSES, command_result, run_fsel, without_source


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, "forward"),
        ({"search": "auto", "k": np.int64(2), "seed": 3, "threads": 1}, "auto -k 2 --seed 3"),
        ({"search": "rank", "criterion": "anova", "alpha": 1e-5}, "rank -c anova --alpha 1e-5"),
        ({"search": "floating", "from_": "full", "k": 3}, "floating --from full -k 3"),
        ({"search": "prune", "correlation": 0.5}, "prune --correlation 0.5"),
        (
            {"criterion": "jmi", "estimator": "plugin", "stop": "elbow"},
            "forward -c jmi --estimator plugin --stop elbow",
        ),
        ({"k": 3, "validate": True, "folds": 3, "header": False}, "forward -k 3 --validate --folds 3"),
        (
            {"k": 3, "keep": "floors", "exclude": ["area*", "built"]},
            "forward -k 3 --keep floors --exclude area* --exclude built",
        ),
        ({"k": 2, "bundle": {"size": ["rooms", "floors"]}}, "forward -k 2 --bundle size=rooms --bundle size=floors"),
        ({"k": 2, "missing": {"garage": [1, 2]}, "target": "rooms"}, "forward -k 2 --missing garage=1,2 -t rooms"),
        ({"k": 2, "group": "listed_month", "test": HOUSES}, f"forward -k 2 --group listed_month --test {HOUSES}"),
    ],
)
def test_keywords_give_the_bytes_of_the_command(options, flags):
    command, *rest = flags.split()
    assert fsel.select(HOUSES, **options).to_json() == run_fsel(command, HOUSES, *rest).stdout


def test_every_option_of_the_command_is_a_keyword():
    helps = "".join(run_fsel(command, "--help").stdout for command in ["forward", "floating", "prune", "genetic"])
    flags = set(re.findall(r"^ +(?:-\w, )?--([\w-]+)", helps, re.MULTILINE))
    # These say how the command delivers its result.
    flags -= {"help", "output", "format", "min-size", "timings"}
    keywords = {flag.replace("-", "_").replace("from", "from_"): None for flag in flags}
    assert len(keywords) > 40
    assert fsel.select(HOUSES, k=1, **keywords).stop.size == 1


def test_reading_options_apply_to_frames():
    options = {"search": "rank", "missing": ["red", 1]}
    expected = command_result("rank", HOUSES, "--missing", "red,1")
    assert without_source(fsel.select(pd.read_csv(HOUSES), **options)) == without_source(expected)
    assert expected["steps"] != command_result("rank", HOUSES)["steps"]


def test_options_about_files_are_refused_for_frames(planted):
    with pytest.raises(ValueError, match="`transpose` says how a file is read"):
        fsel.select(*planted, transpose=True)


def test_costs_and_an_earlier_result_are_values(planted):
    cheap = fsel.select(*planted, costs={"*": 1, 5: 10}, budget=1, k=1)
    assert cheap.selected == ["x2"]
    against = fsel.select(*planted, against=cheap).against
    assert (against.verdict, against.added) == ("outdone", ["x5"])


def test_a_test_table_is_a_frame_or_a_pair(planted):
    x, y = planted
    frame = pd.DataFrame(x).assign(y=y)
    of_frame = fsel.select(frame[:300], k=2, test=frame[300:]).validation.test
    assert of_frame == fsel.select(x[:300], y[:300], k=2, test=(x[300:], y[300:])).validation.test
    assert of_frame.rows == 100
    assert of_frame.score > 0.9


def test_a_function_is_a_criterion_and_is_asked_once_about_each_subset(planted):
    worth, asked = {"x1": 5, "x6": 3}, []

    def score(names):
        asked.append(frozenset(names))
        return sum(worth.get(name, -1) for name in names)

    assert fsel.select(*planted, search="floating", exec=score).selected == ["x1", "x6"]
    assert len(asked) == len(set(asked))


def test_a_time_limit_gives_the_best_so_far(planted):
    stop = fsel.select(*planted, time_limit=datetime.timedelta(0)).stop
    assert (stop.reason, stop.complete) == ("time-limit", False)


def test_warnings_are_python_warnings_that_name_keywords(planted):
    with pytest.warns(fsel.FselWarning, match="`k` asks for 20") as caught:
        result = fsel.select(*planted, search="rank", k=20)
    assert [warning.message.kind for warning in caught] == [warning.kind for warning in result.warnings]
    assert caught[0].filename == __file__
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert fsel.select(*planted, search="rank", k=20, quiet=True).warnings == result.warnings


@pytest.mark.parametrize(
    ("error", "keyword", "options"),
    [
        (TypeError, "critrion", {"critrion": "mi"}),
        (TypeError, "search", {"search": None}),
        (TypeError, "k", {"k": "3"}),
        (TypeError, "k", {"k": True}),
        (TypeError, "k", {"k": [3]}),
        (TypeError, "validate", {"validate": "yes"}),
        (TypeError, "keep", {"keep": [None]}),
        (TypeError, "target", {"target": object()}),
        (TypeError, "against", {"against": {}}),
        (TypeError, "exec", {"exec": lambda _: "good"}),
        (ValueError, "search", {"search": "sideways"}),
        (ValueError, "criterion", {"criterion": "absent"}),
        (ValueError, "criterion", {"criterion": "mi", "exec": len}),
        (ValueError, "k", {"k": 0}),
        (ValueError, "k", {"k": -1}),
        (ValueError, "k", {"k": 2.5}),
        (ValueError, "k", {"k": 10**30}),
        (ValueError, "stop", {"k": 2, "stop": "best"}),
        (ValueError, "alpha", {"search": "rank", "alpha": float("nan")}),
        (ValueError, "task", {"task": "guessing"}),
        (ValueError, "from_", {"from_": "full"}),
        (ValueError, "threads", {"threads": 0}),
        (ValueError, "max_memory", {"max_memory": "plenty"}),
        (ValueError, "max_memory", {"max_memory": 100}),
        (ValueError, "budget", {"budget": 1}),
        (ValueError, "costs", {"costs": {"*": "dear"}}),
        (ValueError, "costs", {"costs": {"*": -1}}),
        (ValueError, "against", {"against": "absent.json"}),
        (ValueError, "only", {"only": []}),
        (ValueError, "keep", {"keep": "\ud800"}),
        (ValueError, "target", {"target": "absent"}),
        (ValueError, "target", {"target": [1, 2, 3]}),
        (ValueError, "target", {"target": np.ones(1500)}),
        (ValueError, "target", {"target": np.ones((1500, 2, 2))}),
        (ValueError, "group", {"group": np.ones((1500, 2))}),
        (ValueError, "group", {"group": np.arange(1500), "time": "signed_up"}),
        (ValueError, "test", {"test": pd.DataFrame({"a": [1]})}),
        (ValueError, "exec", {"exec": lambda _: float("nan")}),
        (ValueError, "exec", {"criterion": "exec", "exec": "true"}),
    ],
)
def test_a_bad_option_is_named(error, keyword, options):
    with pytest.raises(error, match=f"`{keyword}`") as caught:
        fsel.select(CHURN, **options)
    assert " --" not in str(caught.value)


@pytest.mark.parametrize(
    ("error", "table"),
    [
        (TypeError, None),
        (TypeError, 3),
        (ValueError, "absent.csv"),
        (ValueError, []),
        (ValueError, {}),
        (ValueError, [[1, 2], [3]]),
        (ValueError, {"a": [1, 2], "b": [3]}),
        (ValueError, np.ones((0, 3))),
        (ValueError, np.ones((3, 0))),
        (ValueError, np.ones((3, 3, 3))),
        (ValueError, np.ones((3, 3), complex)),
        (ValueError, pd.DataFrame()),
        (ValueError, pd.Series([1, 2])),
        (ValueError, pl.Series([1, 2])),
        (ValueError, pl.DataFrame(schema={"a": pl.String, "b": pl.Int8})),
        (ValueError, pa.table({"a": pa.array([[1], [2]], pa.list_view(pa.int8())), "b": [1, 2]})),
    ],
)
def test_a_bad_table_is_named(error, table):
    with pytest.raises(error, match="table"):
        fsel.select(table)
