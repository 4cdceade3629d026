"""fsel.Selector, beside scikit-learn's own selectors where they should agree."""

import itertools
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_wine
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest, SequentialFeatureSelector, f_classif
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, TimeSeriesSplit, cross_val_score, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from sklearn.utils import estimator_checks

import fsel
from conftest import CHURN, CHURN_CAUSES, HOUSES

CHECKED = [
    fsel.Selector(),
    fsel.Selector(criterion="cmim", k=2),
    fsel.Selector(search="rank", estimator=Ridge(), k=1, cv=2),
]


@pytest.mark.filterwarnings("ignore:No features were selected")
@estimator_checks.parametrize_with_checks(CHECKED)
def test_it_passes_the_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
        estimator_checks.check_global_output_transform_pandas,
        estimator_checks.check_global_set_output_transform_polars,
    ],
)
def test_it_passes_the_checks_of_names_and_outputs(check):
    check("Selector", fsel.Selector(k=2))


def test_a_filter_selects_what_select_k_best_does():
    x, y = load_wine(return_X_y=True, as_frame=True)
    ours, theirs = fsel.Selector("rank", criterion="anova", k=4).fit(x, y), SelectKBest(f_classif, k=4).fit(x, y)
    np.testing.assert_array_equal(ours.get_support(), theirs.get_support())
    np.testing.assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())
    np.testing.assert_array_equal(ours.transform(x), theirs.transform(x), strict=True)


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_with_texts_and_dates_keeps_its_types(library):
    frame = pd.read_csv(CHURN, parse_dates=["signed_up"]).astype({"contract": "category"})
    y = frame.pop("churned")
    x = frame if library is pd else pl.from_pandas(frame)
    selector = fsel.Selector(criterion="cmim").fit(x, y)
    expected = x[[name for name in frame if name in CHURN_CAUSES]]
    np.testing.assert_array_equal(selector.transform(x), expected.to_numpy())
    assert selector.set_output(transform=library.__name__).transform(x).equals(expected)


def test_it_clones_and_pickles(planted):
    x, y = planted
    selector = fsel.Selector("floating", from_="full", k=2, exclude=["x0"]).fit(x, y)
    assert repr(clone(selector)) == "Selector(exclude=['x0'], from_='full', k=2, search='floating')"
    with pytest.raises(NotFittedError):
        clone(selector).get_support()
    restored = pickle.loads(pickle.dumps(selector))
    assert (restored.result_, restored.get_support(indices=True).tolist()) == (selector.result_, [2, 5])


def test_a_grid_search_on_several_jobs_finds_the_size(planted):
    pipeline = make_pipeline(fsel.Selector(), LinearRegression())
    grid = {"selector__k": [1, 2], "selector__criterion": ["r2", "mrmr"]}
    search = GridSearchCV(pipeline, grid, cv=3, n_jobs=2, error_score="raise").fit(*planted)
    assert search.best_estimator_[0].get_support(indices=True).tolist() == [2, 5]


def test_prune_needs_no_target(planted):
    x, _ = planted
    assert fsel.Selector("prune").fit_transform(np.column_stack([x, 2 * x])).shape == x.shape


@pytest.mark.parametrize(
    "options", [{"criterion": "r2"}, {"estimator": LinearRegression(), "cv": KFold(3, shuffle=True, random_state=0)}]
)
def test_weights_decide_which_rows_count(options, planted):
    x, _ = planted
    is_first_half = np.arange(400) < 200
    y, selector = np.where(is_first_half, x[:, 1], x[:, 6]), fsel.Selector(k=1, **options)
    assert selector.fit(x, y, sample_weight=1 + 9 * is_first_half).get_support(indices=True) == [1]
    assert selector.fit(x, y, sample_weight=10 - 9 * is_first_half).get_support(indices=True) == [6]


@pytest.mark.parametrize("options", [{"criterion": "knn"}, {"estimator": SVC(gamma=1e4), "scoring": "roc_auc"}])
def test_groups_keep_a_column_that_only_names_them_out(options):
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.arange(400) // 10)
    y = groups % 2
    x = np.column_stack([rng.normal(size=40)[groups] * 30, (y + rng.normal(size=400)) / 300])
    selector = fsel.Selector(k=1, **options)
    assert selector.fit(x, y).get_support(indices=True) == [0]
    assert selector.fit(x, y, groups=groups).get_support(indices=True) == [1]


@pytest.mark.parametrize("weight", [1.5, 1000])
def test_only_small_whole_weights_repeat_rows_under_a_splitter(weight, planted):
    selector = fsel.Selector(k=1, cv=KFold(2))
    assert selector.fit(*planted, sample_weight=np.full(400, 2)).result_.input.rows == 800
    assert selector.fit(*planted, sample_weight=np.full(400, weight)).result_.input.rows == 400


def test_groups_are_routed_through_a_pipeline(planted):
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(fsel.Selector(k=2).set_fit_request(groups=True), LinearRegression())
        params = {"groups": np.arange(400) // 10}
        fits = cross_validate(pipeline, *planted, cv=GroupKFold(2), params=params, return_estimator=True)
    assert [fit[0].result_.settings["group"] for fit in fits["estimator"]] == ["group", "group"]


def test_a_splitter_sets_the_folds(planted):
    x, y = planted
    ours = fsel.Selector(k=2, validate=True, cv=KFold(4)).fit(x, y).result_
    assert ours.validation == fsel.select(x, y, k=2, validate=True, fold_column=np.arange(400) // 100).validation


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_a_model_selects_what_the_sequential_selector_does(direction):
    x, y = load_wine(return_X_y=True)
    x, common = x[:, :7], {"scoring": "neg_log_loss", "cv": 3}
    theirs = SequentialFeatureSelector(GaussianNB(), n_features_to_select=3, direction=direction, **common).fit(x, y)
    ours = fsel.Selector(direction, estimator=GaussianNB(), k=3, **common).fit(x, y)
    np.testing.assert_array_equal(ours.get_support(), theirs.get_support())


@pytest.mark.parametrize("search", ["rank", "floating", "plus-minus", "exhaustive", "anneal", "genetic"])
def test_a_model_is_the_criterion_of_any_search(search, planted):
    x, y = pd.DataFrame(planted[0][:, 2:6]), planted[1]
    selector = fsel.Selector(search, estimator=Ridge(), k=2, cv=2).fit(x, y)
    best = max(itertools.combinations(x, 2), key=lambda pair: cross_val_score(Ridge(), x[[*pair]], y, cv=2).mean())
    assert tuple(selector.get_support(indices=True)) == best


def test_a_model_gets_a_frame_with_its_names_and_types():
    frame = pd.read_csv(HOUSES)
    encoder = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_exclude="number")), remainder="passthrough"
    )
    selector = fsel.Selector(estimator=make_pipeline(encoder, Ridge()), k=2, cv=2)
    selector.fit(frame[["floors", "district", "door_colour", "area_m2"]], frame["price"])
    assert selector.result_.selected == ["area_m2", "district"]


def test_a_models_scores_are_those_of_cross_val_score(planted):
    x, y = planted
    step = fsel.Selector(estimator=Ridge(), k=1, n_jobs=2, cv=TimeSeriesSplit(3)).fit(x, y).result_.steps[0]
    assert step.score == pytest.approx(cross_val_score(Ridge(), x[:, [5]], y, cv=TimeSeriesSplit(3)).mean())


@pytest.mark.parametrize(
    ("error", "keyword", "options", "arguments"),
    [
        (ValueError, "k", {"k": 0}, {}),
        (ValueError, "y", {}, {"y": [1, 2]}),
        (ValueError, "y", {"estimator": Ridge()}, {"y": [1, 2]}),
        (ValueError, "groups", {}, {"groups": [1, 2]}),
        (ValueError, "groups", {"group": "x0"}, {"groups": np.arange(400)}),
        (ValueError, "sample_weight", {}, {"sample_weight": -np.ones(400)}),
        (ValueError, "sample_weight", {}, {"sample_weight": [1, 2]}),
        (ValueError, "scoring", {"scoring": "r2"}, {}),
        (ValueError, "scoring", {"estimator": Ridge(), "scoring": "absent"}, {}),
        (ValueError, "cv", {"cv": TimeSeriesSplit()}, {}),
        (ValueError, "cv", {"cv": 1}, {}),
        (ValueError, "estimator", {"estimator": Ridge(), "criterion": "mi"}, {}),
        (ValueError, "estimator", {"estimator": Ridge(), "validate": True}, {}),
        (ValueError, "estimator", {"estimator": Ridge(), "search": "lasso"}, {}),
        (ValueError, "estimator", {"estimator": Ridge(), "search": "branch-bound"}, {}),
        (ValueError, "time", {"estimator": Ridge(), "time": "x0"}, {}),
        (TypeError, "estimator", {"estimator": 3}, {}),
        (TypeError, "products", {"products": 3}, {}),
    ],
)
def test_a_bad_parameter_is_named(error, keyword, options, arguments, planted):
    x, y = planted
    with pytest.raises(error, match=f"`{keyword}`"):
        fsel.Selector(**options).fit(x, **{"y": y, **arguments})
