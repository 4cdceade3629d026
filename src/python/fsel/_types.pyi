# Generated from fsel's declarations: FSEL_UPDATE_DOCS=1 tests/python/run

from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from os import PathLike
from typing import Any, Literal, Protocol, TypedDict

from numpy.typing import ArrayLike

from fsel._record import Record

class Model(Protocol):
    def fit(self, X: Any, y: Any, /) -> object: ...

class Options(TypedDict, total=False):
    task: Literal["classification", "regression", "count", "survival"] | None
    """Override what the target's values suggest"""
    weight: ArrayLike | None
    """Each row's weight; a whole number acts like that many copies of the row"""
    exposure: ArrayLike | None
    """The target is a count over this much time, area or population"""
    event: ArrayLike | None
    """The target is a time, which is censored where this column is 0 or false"""
    adjust: str | float | Iterable[str | float] | None
    """Known covariates, which are not selected; every score is of what a column adds to them"""
    criterion: str | None
    """How a column or a subset is scored"""
    bins: int | None
    """Bins for each column of numbers [default: 3 to 6 by rows, more for many classes]"""
    binning: Literal["quantile", "width"] | None
    """Class-balanced quantiles, or equal widths [default: quantile]"""
    estimator: Literal["corrected", "plugin"] | Model | None
    """Whether information is corrected for chance [default: corrected]"""
    neighbors: int | None
    """Neighbours of each row [default: 5 for knn, 10 for relieff]"""
    exec: str | Callable[[list[str]], float] | None
    """For `criterion` exec: a command that answers each {"features":[…]} line with a number"""
    step: float | None
    """Remove this share of the columns at a time; `linear` then eliminates by weight [default: one column, or shares
    past 200]"""
    from_: Literal["empty", "full"] | None
    """Start from no columns or from all [default: empty]"""
    add: int | None
    """Columns added in each round [default: 2]"""
    remove: int | None
    """Columns removed in each round; more than are added starts from the full set [default: 1]"""
    top: int | None
    """List the M best subsets of each size [default: 1]"""
    evaluations: int | None
    """Score at most N subsets [default: 300 to 10,000, by what one costs, after a greedy start]"""
    identical: float | None
    """Drop a column with one value in more than this share of the rows, unless the rest predict `target` [default:
    0.99]"""
    variance: float | None
    """Drop a column of numbers whose variance is under V"""
    correlation: float | None
    """Drop a column whose correlation with a kept one is over R in size [default: 0.95]"""
    mi: float | None
    """Drop a column, text too, where 2 I(x; w) / (H(x) + H(w)) with a kept one is over X"""
    k: int | None
    """Select exactly N features, or all that are usable"""
    stop: str | None
    """cv, best, share:X, elbow, gain:X or score:X [default: cv; `rank` keeps all]"""
    max_size: int | None
    """Never select more than N features"""
    costs: str | PathLike[str] | Mapping[Any, float] | None
    """Lines of `column,cost`, where a column may be a glob"""
    budget: float | None
    """The most that the selected columns may cost together"""
    fdr: float | None
    """The share of the selected columns that may be false picks, on average [default: 0.1]"""
    alpha: float | None
    """For `rank`, the false discovery rate; otherwise the chance of any false pick [default there: 0.01]"""
    keep: str | float | Iterable[str | float] | None
    """Always select these; they count in `k`"""
    exclude: str | float | Iterable[str | float] | None
    """Never select these"""
    only: str | float | Iterable[str | float] | None
    """Choose among these alone"""
    categorical: str | float | Iterable[str | float] | None
    """Treat these as labels, even if they are numbers"""
    calendar: bool | None
    """Add each date's parts as candidates: DATE.weekday, .hour, .month and .day_of_year"""
    bundle: str | float | Iterable[str | float] | None
    """Columns that enter and leave as one feature"""
    screen: str | None
    """Let a filter keep N candidates for the search"""
    products: int | None
    """Add the N best products of two centred columns as candidates"""
    validate: bool | None
    """Report the held-out score also when `k` or another rule sets the size"""
    test: object | None
    """Also score the selection on this table, which has no part in it"""
    group: ArrayLike | None
    """Hold out rows with the same value together"""
    time: ArrayLike | None
    """Train only on earlier rows"""
    fold_column: ArrayLike | None
    """Use this column's values as the folds"""
    bootstrap: int | None
    """Repeat the selection on N sub-samples, and report its stability"""
    min_frequency: float | None
    """Select the features chosen in at least this share of them"""
    against: str | PathLike[str] | Selection | None
    """Compare with an earlier result, and exit with 3 unless that still holds"""
    sticky: bool | None
    """Keep the columns of `against`, and change only those that must change for a clear gain"""
    folds: int | None
    """The number of folds [default: 5]"""
    model: str | None
    """The model that you will fit, which then judges alone: boost, linear or knn [default: the best of them]"""
    metric: Literal["balanced-accuracy", "accuracy", "auc", "average-precision", "f1", "r2", "rank-r2", "neg-rmse", "neg-mae", "d2", "c-index"] | None
    """How predictions are scored"""
    positive: str | float | None
    """The class that auc, average-precision and f1 look at [default: the rarer of two]"""
    seed: int | None
    """Seeds the folds and every random choice [default: 0]"""
    delimiter: str | None
    """One character, `tab`, or `space` for runs of blanks"""
    header: bool | None
    """The first row holds the names"""
    no_header: bool | None
    """There are no names; columns are column_1, column_2, …"""
    skip_rows: int | None
    """Lines to skip before the table"""
    keep_totals: bool | None
    """A last row that starts with Total is data, even if it sums the others"""
    decimal: str | None
    """The decimal mark: . or ,"""
    missing: str | float | Iterable[str | float] | None
    """Further spellings of a missing cell, such as -999,unknown; COL=WORDS for one column"""
    keep_sentinels: bool | None
    """Read a far code such as -999 as a number, not as a missing cell"""
    encoding: str | None
    """Such as utf-8, utf-16le or windows-1252"""
    ignore_case: bool | None
    """Labels that differ only in letter case are one label"""
    sheet: str | None
    """A workbook's sheet [default: the only one with a table]"""
    transpose: bool | None
    """The file has a feature in each row and a sample in each column"""
    labels: str | PathLike[str] | None
    """A second table with the target, matched by the samples' names or else by position"""
    quiet: bool | None
    """Print only errors on stderr"""
    threads: int | None
    """Threads to use; the result does not depend on it [default: all cores]"""
    max_memory: str | float | None
    """Refuse work that needs more, such as 4G [default: half of the machine's or its cgroup's]"""
    time_limit: str | float | timedelta | None
    """Stop with the best so far after this long, such as 90s or 10m"""

class Selection(Record):
    schema: int
    """The version of this format."""
    search: str
    """The command: a search or a method."""
    criterion: str | None
    """Null for a method that has none."""
    unit: str
    """What `score` is measured in."""
    score_of: str
    target: str | None
    """For several targets: the list or the pattern that named them."""
    targets: list[str]
    """Only where there are several."""
    task: str | None
    adjusted_for: list[str]
    """The covariates of `--adjust`. A model needs them beside the selected columns."""
    selected: list[str]
    """The answer: in order of entry where there is one, else in table order. A bundle's columns are spelled out."""
    indices: list[int]
    """The position of each selected column in the table, from 0. A product or a part of a date has none, and is passed
    over."""
    steps: list[Step]
    """The score curve. It may run past the chosen size."""
    stop: Stop
    validation: Validation | None
    input: Input
    warnings: list[Warning]
    products: list[Product]
    """How to rebuild each selected product."""
    calendar: list[DatePart]
    """How to rebuild each part of a date that is selected or adjusted for."""
    relevance: Relevance | None
    evidence: list[Evidence]
    """For `relevance`: what decided each column."""
    stability: Stability | None
    league: list[Entrant]
    """For `auto`: the methods tried, the winner first."""
    against: Against | None
    correlations: Correlations | None
    odd_rows: list[OddRow]
    """Rows that look wrong on the leading columns. They were used like any other."""
    explained: Explained | None
    """From `explain`: how its figures were measured."""
    explanation: dict[str, Explanation]
    """From `explain`: every column of the table by name, and then each selected product."""
    settings: dict[str, Any]
    """The options that repeat the run, automatic limits included."""
    command: str
    """The same as a shell command."""
    timings: dict[str, float]
    """Seconds by stage, with `--timings`."""

class Step(Record):
    step: int
    """From 1."""
    action: str
    feature: str | None
    """What was added or removed."""
    features: list[str] | None
    """The members of a `subset` step."""
    size: int
    """The number of features after the step."""
    score: float
    """Higher is better. An infinite score is written as 1e300."""
    gain: float | None
    """What the feature adds, in bits, where `score` is a total over the chosen ones: for `jmi`, `jmim` and `disr`."""
    raw: float | None
    """Information without its correction, a correlation with its sign, the lasso's penalty, or for `stable` the chance
    that the feature has an effect of its own."""
    p_value: float | None
    log10_p: float | None
    """Exact also where `p_value` underflows to 0."""
    q_value: float | None
    """For `stable`: the lowest false discovery rate at which the feature is selected."""
    df: int | None
    critical: float | None
    """The chi-square statistic that would just be significant at `--alpha`."""
    cost: float | None
    """What the features after the step cost together."""
    reason: str | None
    """Why `prune` dropped the column, or `keep` for one that `--keep` put in."""
    kept: str | None
    """The selected column that stands for a pruned one."""

class Stop(Record):
    reason: str
    complete: bool
    """False if the run was cut short, and this is the best so far."""
    size: int
    """The number of features selected; a bundle counts once."""

class Validation(Record):
    metric: str
    held_out: float
    """What to expect on new rows: each fold at the size, model and method that the other folds chose."""
    error: float
    """The standard error of `held_out`."""
    d2: float | None
    """The share of a constant's loss that is saved on the same rows. With `--adjust` it is a share of the covariates'
    loss."""
    model: str | None
    """The model that judged: `boost`, `linear` or `knn`."""
    all_columns: float
    """The same figure as `held_out` with every usable column."""
    baseline: float
    """The same figure with no column, or with only the covariates of `--adjust`."""
    by_target: dict[str, float]
    """For several targets: the same figure as `held_out` for each."""
    rows: int
    """How many rows were judged: all, or a class-balanced sample of a tall table."""
    folds: int
    """How many folds were held out. On a tall table one may settle the size."""
    curve: list[CurvePoint]
    """The model's score at each size. Its highest point flatters."""
    test: TestScore | None
    """With `--test`."""

class CurvePoint(Record):
    size: int
    score: float
    error: float
    d2: float | None
    """What sizes are compared by."""

class TestScore(Record):
    score: float
    """By `validation.metric`."""
    error: float
    d2: float
    baseline: float
    rows: int

class Input(Record):
    rows: int
    """The rows used."""
    columns: int
    """All the table's columns, the target included."""
    candidates: int
    """The features that the choice was made from."""
    rows_without_target: int
    excluded: list[Excluded]
    types: dict[str, str]
    """The type of each selected column that does not hold numbers."""

class Excluded(Record):
    feature: str
    reason: str

class Warning(Record):
    kind: str
    """A stable name for scripts to match on."""
    message: str

class Product(Record):
    name: str
    factors: list[str]
    centres: list[float]
    sentinels: list[list[float]] | None
    """For each factor, the numbers that stood for a missing cell, such as -999."""

class DatePart(Record):
    name: str
    date: str
    """The column of dates."""
    part: str
    day_first: bool | None
    """Where the dates were written like `03/04/2024`: whether the day came first."""

class Relevance(Record):
    strong: list[str]
    """Tell something about the target that no other column does."""
    weak: list[str]
    """Tell something, but others can stand in for them."""
    irrelevant: list[str]
    undecided: list[str]
    """The rows do not settle it."""

class Evidence(Record):
    feature: str
    importance: float
    """The mean forest importance."""
    hits: int
    """In how many of its `rounds` it beat every shuffled copy."""
    rounds: int
    log10_p: float | None
    """Of the test that it still tells something given the other relevant columns."""

class Stability(Record):
    index: float
    """Nogueira's index: 1 if every sub-sample chose the same, 0 if no more alike than chance."""
    replicates: int
    frequency: dict[str, float]
    """The share of sub-samples that chose each feature, highest first."""
    union: list[str]

class Entrant(Record):
    method: str
    """Such as `forward -c jmi`."""
    size: int
    score: float
    """Its point on its own curve. The winner's flatters; `validation.held_out` does not."""
    error: float
    command: str
    """The plain command that selects this entrant's columns."""

class Against(Record):
    added: list[str]
    dropped: list[str]
    retyped: list[str]
    """Columns of the earlier selection that now have another type."""
    missing: list[str]
    """Columns of the earlier selection that the table no longer offers."""
    old_score: float
    new_score: float
    error: float
    """The standard error of their difference."""
    worse: bool
    """Whether the new selection clearly beats the earlier one. A higher `new_score` alone may be chance."""
    verdict: str | None
    """Any but `holds` is exit status 3."""
    why: str
    """The verdict's cause, in one sentence."""

class Correlations(Record):
    features: list[str]
    matrix: list[list[float]]

class OddRow(Record):
    row: int
    """From 1, not counting the header or empty rows."""
    reason: str
    detail: str

class Explained(Record):
    model: str
    """The model that was fitted with and without each column."""
    d2: float
    """Its D² with the selected columns. It is optimistic if these rows also chose them."""
    rows: int
    """How many rows were held out and predicted."""

class Explanation(Record):
    verdict: str
    why: str
    """One plain sentence."""
    loss: float | None
    """For a selected column: the held-out D² that is lost without it. A bundle's columns share one figure."""
    gain: float | None
    """For the most promising of the other columns: the held-out D² that it would add."""
    error: float | None
    """The standard error of `loss` or `gain`."""
    effect_on: Response | None
    """What `effect` shows."""
    effect: list[Level]
    """For a selected column: the target by its bins or labels, with missing cells last."""
    in_gaps: bool
    """Whether most of the effect is in which cells are missing."""
    substitutes: list[Substitute] | None
    """For a selected column: those that could take its place, the best first."""
    carried_by: list[Carrier]
    """For a selected column: the columns, selected or not, from which it can partly be told."""
    covered_by: list[str]
    """For a redundant column: the selected columns that stand for it."""

class Response(Record):
    name: str
    """Such as "the mean of `price`". Of several classes or targets, it is the one that the column moves most."""
    overall: float
    """Over all the rows."""
    is_share: bool
    """Whether the values are shares of rows, from 0 to 1."""

class Level(Record):
    label: str
    rows: int
    value: float
    """The figure that `effect_on` names, in these rows."""
    missing: bool
    """Whether these are the missing cells."""
    commonest: str | None
    """With more than two classes: the commonest in these rows."""

class Substitute(Record):
    feature: str
    share: float
    """How much of the loss it wins back, from 0 to 1."""

class Carrier(Record):
    feature: str
    correlation: float
    """The size of the correlation of their ranks; η or Cramér's V for labels."""

class Inspection(Record):
    format: str
    """Such as `csv` or `parquet`."""
    dialect: Dialect | None
    rows: int
    target: str | None
    task: str | None
    columns: list[ColumnFacts]
    warnings: list[Warning]

class Dialect(Record):
    delimiter: str
    """A space stands for any run of spaces and tabs."""
    decimal: str | None
    """`None` where no cell near the top shows it."""
    encoding: str
    header: bool
    skipped_lines: int
    """Titles, comments and empty lines above the table."""

class ColumnFacts(Record):
    name: str
    type: str
    role: str
    """`feature`, `excluded`, or what an option makes it: `target`, `weight`, `exposure`, `event` or `covariate`."""
    reason: str | None
    distinct: int
    missing: int
