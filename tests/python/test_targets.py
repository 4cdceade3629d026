"""Weights, exposures, events, several targets, covariates and calendars."""

import numpy as np
import pandas as pd
import pytest

import fsel
from conftest import command_result


@pytest.fixture
def outcomes(planted):
    """Columns for each role. Every target follows x5 most."""
    x, y = planted
    rng = np.random.default_rng(1)
    years = rng.uniform(1, 3, 400)
    return pd.DataFrame(
        {
            "y": y,
            "z": x[:, 5] - x[:, 1] / 2,
            "copies": rng.integers(1, 4, 400),
            "claims": rng.poisson(years * np.exp(x[:, 5] / 2)),
            "years": years,
            "days": rng.exponential(np.exp(-x[:, 5])),
            "died": rng.random(400) < 0.8,
        }
    )


@pytest.mark.parametrize(
    "roles",
    [
        {"target": "y", "weight": "copies"},
        {"target": "claims", "exposure": "years"},
        {"target": "days", "event": "died"},
        {"target": ["y", "z"]},
    ],
)
def test_arrays_and_names_give_the_result_of_the_command(roles, planted, outcomes, tmp_path):
    x, arrays = planted[0], {role: outcomes[name] for role, name in roles.items()}
    frame = pd.concat([pd.DataFrame(x).add_prefix("x"), *arrays.values()], axis=1)
    frame.to_parquet(tmp_path / "table.parquet")
    flags = [f"--{role}={','.join(np.ravel(name))}" for role, name in roles.items()]
    expected = command_result("forward", tmp_path / "table.parquet", "-k", 2, *flags)
    assert expected["selected"][0] == "x5"
    assert fsel.select(frame, k=2, **roles).to_dict()["steps"] == expected["steps"]
    result = fsel.select(x, k=2, **arrays)
    assert result.to_dict()["steps"] == expected["steps"]
    assert fsel.explain(result, x, **arrays).explanation["x5"].verdict == "selected"


def test_the_selector_takes_several_targets_and_survival_records(planted, outcomes):
    x, selector = planted[0], fsel.Selector(k=1)
    assert selector.fit(x, outcomes[["y", "z"]].to_numpy()).result_.targets == ["target_0", "target_1"]
    assert selector.fit(x, outcomes[["died", "days"]].to_records(index=False)).result_.task == "survival"
    assert selector.get_support(indices=True) == [5]


def test_covariates_are_passed_on(planted):
    x, y = planted
    selector = fsel.Selector(adjust=[5], k=1).fit(x, y)
    assert (selector.result_.selected, selector.get_support(indices=True).tolist()) == (["x2"], [2, 5])
    np.testing.assert_array_equal(selector.result_.transform(x), x[:, [2, 5]])


def test_transform_rebuilds_a_dates_part_in_its_local_time(planted):
    times = pd.Series(pd.date_range("2024-03-01", periods=400, freq="7h", tz="America/New_York"))
    frame = pd.DataFrame({"noise": planted[0][:, 0], "at": times})
    result = fsel.select(frame, times.dt.hour >= 12, calendar=True, k=1)
    taken = result.transform(frame)
    assert taken["at.hour"].tolist() == times.dt.hour.tolist()
    assert result.transform(taken).equals(taken)
