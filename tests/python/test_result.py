"""What a result holds, and `explain` and `inspect`."""

import copy
import html
import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest

import fsel
from conftest import CHURN, ROOT, command_result, run_fsel


@pytest.fixture(scope="module")
def result():
    return fsel.select(CHURN, criterion="cmim")


def test_its_fields_are_attributes(result):
    fields = command_result("forward", CHURN, "-c", "cmim")
    assert result.to_dict() == fields
    assert result.validation.held_out == fields["validation"]["held_out"]
    assert result.validation.curve[1].score == fields["validation"]["curve"][1]["score"]
    assert result.input.types == fields["input"]["types"]
    assert {"selected", "league", "transform"} <= set(dir(result))


def test_a_field_that_is_left_out_is_empty_and_a_misspelt_one_is_an_error(result):
    assert (result.stability, result.league, result.timings, result.steps[0].cost) == (None, [], {}, None)
    with pytest.raises(AttributeError, match="held_uot"):
        _ = result.validation.held_uot


def test_the_command_and_python_open_each_others_files(result, tmp_path):
    result.save(tmp_path / "ours.json")
    run_fsel("forward", CHURN, "-c", "cmim", "-o", tmp_path / "theirs.json")
    assert (tmp_path / "ours.json").read_bytes() == (tmp_path / "theirs.json").read_bytes()
    assert fsel.Result.load(tmp_path / "theirs.json") == fsel.Result.from_json(json.dumps(result.to_dict())) == result
    assert run_fsel("report", tmp_path / "ours.json").stdout == result.to_html()


@pytest.mark.parametrize("name", ["forward", "auto", "relevance"])
def test_results_stored_in_format_1_open(name):
    path = ROOT / "fixtures" / "format-1" / f"{name}.json"
    taken = fsel.Result.load(path).transform(pd.read_csv(CHURN))
    assert list(taken) == json.loads(path.read_text())["selected"]


def test_other_text_is_no_result():
    with pytest.raises(ValueError, match="`text`: this is not a result"):
        fsel.Result.from_json("{}")
    with pytest.raises(ValueError, match="`path`: .*churn.csv"):
        fsel.Result.load(CHURN)


def test_it_pickles_and_copies(result):
    assert pickle.loads(pickle.dumps(result)) == copy.deepcopy(result) == result
    assert pickle.loads(pickle.dumps(result.validation)).held_out == result.validation.held_out


def test_a_notebook_shows_the_report(result):
    (page,) = re.fullmatch(r'<iframe [^>]*srcdoc="([^"]*)"></iframe>', result._repr_html_()).groups()
    assert html.unescape(page) == result.to_html()


def test_transform_names_a_column_that_is_missing(result):
    with pytest.raises(ValueError, match="`table`: a selected column is missing.*`contract`"):
        result.transform(pd.read_csv(CHURN).drop(columns="contract"))
    with pytest.raises(TypeError, match="`table`.*fsel apply"):
        result.transform(CHURN)


def test_inspect_gives_what_the_command_does():
    expected = command_result("inspect", CHURN, "-t", "region", "--categorical", "devices")
    assert fsel.inspect(CHURN, "region", categorical="devices").to_dict() == expected
    assert fsel.inspect(pd.read_csv(CHURN), "region", categorical="devices").to_dict()["columns"] == expected["columns"]
    with pytest.raises(TypeError, match="`k`"):
        fsel.inspect(CHURN, k=3)


def test_explain_gives_what_the_command_does(result, tmp_path):
    result.save(tmp_path / "pick.json")
    expected = command_result("explain", tmp_path / "pick.json", CHURN)
    assert fsel.explain(result, CHURN).to_dict() == fsel.explain(result, pd.read_csv(CHURN)).to_dict() == expected


def test_explain_takes_the_arrays_of_the_selection(planted):
    x, y = planted
    groups = np.arange(400) // 10
    result = fsel.select(x, pd.Series(y, name="price"), group=groups)
    explanation = fsel.explain(result, x, y, group=groups).explanation
    assert [name for name, column in explanation.items() if column.verdict == "selected"] == ["x2", "x5"]
    assert explanation["x5"].loss > explanation["x2"].loss > 0
    with pytest.raises(ValueError, match="`target`"):
        fsel.explain(result, x, group=groups)
    with pytest.raises(ValueError, match="`time`"):
        fsel.explain(result, x, y, group=groups, time=groups)
    with pytest.raises(TypeError, match="`result`"):
        fsel.explain(result.to_dict(), x, y)
