//! Everything that decides a run. Each option is declared here once, for the library and the command line alike.

pub mod files;
mod record;
mod recorded;
mod values;

pub use files::{Costs, Given, TestTable};
pub use values::{Binning, Rule, Start};

use crate::evaluator::Scorer;
use crate::option::{ANY, FLAG, Form, Scope, count, declare, number, text};
use crate::result::Selection;
use crate::stats::entropy::Estimator;
use crate::stats::metric::Metric;
use crate::table::ReadOptions;
use crate::target::Task;

/// A level is a byte, and a few are spare for missing cells and rare labels.
pub const MAX_LEVELS: usize = 250;

pub const COLUMNS: &str = "Columns (COLS is a comma list, a glob, or @file with names by line or an earlier result)";

declare! {
    /// The settings of a selection. Each field is the command line's option of the same name.
    #[derive(serde::Serialize)]
    pub struct Settings {
        /// The command: a search, a method or `auto`.
        #[serde(skip)]
        pub search: String,
        /// Only recorded in the result, as `read` is: the table itself is passed in.
        pub table: Option<String>,
        #[serde(flatten)]
        pub read: ReadOptions,
        /// For the criterion `exec`, a function in place of the command.
        #[serde(skip)]
        pub scorer: Option<Scorer>,
    }

    "Target", Scope::Every => {
        /// The column to predict, or several as a comma list or a glob [default: the last; for `prune`, none]
        target: Option<String> = Form { short: Some('t'), ..text("COLS") };
        /// Override what the target's values suggest
        task: Option<Task> = text("TASK");
    }
    "Target", Scope::Modelled => {
        /// Each row's weight; a whole number acts like that many copies of the row
        weight: Option<String> = text("COL");
        /// The target is a count over this much time, area or population
        exposure: Option<String> = Form { conflicts: &["event"], ..text("COL") };
        /// The target is a time, which is censored where this column is 0 or false
        event: Option<String> = text("COL");
        /// Known covariates, which are not selected; every score is of what a column adds to them
        adjust: Vec<String> = text("COLS");
    }
    "Criterion", Scope::Search => {
        /// How a column or a subset is scored
        criterion: Option<String> = Form { short: Some('c'), ..text("NAME") };
    }
    "Criterion", Scope::Counting => {
        /// Bins for each column of numbers [default: 3 to 6 by rows, more for many classes]
        bins: Option<usize> = count(2, MAX_LEVELS as u32);
        /// Class-balanced quantiles, or equal widths [default: quantile]
        binning: Option<Binning> = text("RULE");
        /// Whether information is corrected for chance [default: corrected]
        estimator: Option<Estimator> = text("NAME");
    }
    "Criterion", Scope::Neighbours => {
        /// Neighbours of each row [default: 5 for knn, 10 for relieff]
        neighbors: Option<usize> = count(1, 1000);
    }
    "Criterion", Scope::Evaluator => {
        /// For -c exec: a command that answers each {"features":[…]} line with a number
        exec: Option<String> = text("COMMAND");
    }
    "Search", Scope::Only(&["backward"]) => {
        /// Remove this share of the columns at a time; `linear` then eliminates by weight [default: one column, or shares past 200]
        step: Option<f64> = number("SHARE", 1e-9, 0.99);
    }
    "Search", Scope::Only(&["floating"]) => {
        /// Start from no columns or from all [default: empty]
        from: Option<Start> = text("SET");
    }
    "Search", Scope::Only(&["plus-minus"]) => {
        /// Columns added in each round [default: 2]
        add: Option<usize> = number("K", 1.0, 1000.0);
        /// Columns removed in each round; more than are added starts from the full set [default: 1]
        remove: Option<usize> = number("L", 1.0, 1000.0);
    }
    "Search", Scope::Only(&["exhaustive"]) => {
        /// List the M best subsets of each size [default: 1]
        top: Option<usize> = number("M", 1.0, 10_000.0);
    }
    "Search", Scope::Only(&["anneal", "genetic"]) => {
        /// Score at most N subsets [default: 300 to 10,000, by what one costs, after a greedy start]
        evaluations: Option<usize> = count(1, 100_000_000);
    }
    "Search", Scope::Only(&["prune"]) => {
        /// Drop a column with one value in more than this share of the rows, unless the rest predict --target [default: 0.99]
        identical: Option<f64> = number("SHARE", 0.0, 1.0);
        /// Drop a column of numbers whose variance is under V
        variance: Option<f64> = number("V", 0.0, f64::MAX);
        /// Drop a column whose correlation with a kept one is over R in size [default: 0.95]
        correlation: Option<f64> = number("R", 0.0, 1.0);
        /// Drop a column, text too, where 2 I(x; w) / (H(x) + H(w)) with a kept one is over X
        mi: Option<f64> = number("X", 0.0, 1.0);
    }
    "Size", Scope::Sizing => {
        /// Select exactly N features, or all that are usable
        k: Option<usize> = Form { conflicts: &["stop", "alpha"], ..count(1, ANY) };
        /// cv, best, share:X, elbow, gain:X or score:X [default: cv; `rank` keeps all]
        stop: Option<Rule> = Form { conflicts: &["alpha"], ..text("RULE") };
        /// Never select more than N features
        max_size: Option<usize> = count(1, ANY);
        /// Lines of `column,cost`, where a column may be a glob
        costs: Option<Given<Costs>> = text("FILE");
        /// The most that the selected columns may cost together
        budget: Option<f64> = Form { requires: Some("costs"), ..number("X", 0.0, f64::MAX) };
    }
    "Size", Scope::Only(&["stable"]) => {
        /// The share of the selected columns that may be false picks, on average [default: 0.1]
        fdr: Option<f64> = number("Q", 1e-300, 0.99);
    }
    "Size", Scope::Tests => {
        /// For `rank`, the false discovery rate; otherwise the chance of any false pick [default there: 0.01]
        alpha: Option<f64> = number("P", 1e-300, 1.0);
    }
    COLUMNS, Scope::Every => {
        /// Always select these; they count in -k
        keep: Vec<String> = text("COLS");
        /// Never select these
        exclude: Vec<String> = text("COLS");
        /// Choose among these alone
        only: Vec<String> = text("COLS");
        /// Treat these as labels, even if they are numbers
        categorical: Vec<String> = text("COLS");
        /// Add each date's parts as candidates: DATE.weekday, .hour, .month and .day_of_year
        calendar: bool = FLAG;
    }
    COLUMNS, Scope::Supervised => {
        /// Columns that enter and leave as one feature
        bundle: Vec<String> = text("NAME=COLS");
    }
    COLUMNS, Scope::Screen => {
        /// Let a filter keep N candidates for the search
        screen: Option<String> = text("CRITERION:N");
    }
    COLUMNS, Scope::Products => {
        /// Add the N best products of two centred columns as candidates
        products: Option<usize> = count(1, 10_000);
    }
    "Held-out rows", Scope::Supervised => {
        /// Report the held-out score also when -k or another rule sets the size
        validate: bool = FLAG;
        /// Also score the selection on this table, which has no part in it
        test: Option<TestTable> = text("FILE");
        /// Hold out rows with the same value together
        group: Option<String> = Form { conflicts: &["time", "fold_column"], ..text("COL") };
        /// Train only on earlier rows
        time: Option<String> = Form { conflicts: &["fold_column"], ..text("COL") };
        /// Use this column's values as the folds
        fold_column: Option<String> = text("COL");
        /// Repeat the selection on N sub-samples, and report its stability
        bootstrap: Option<usize> = count(2, 100_000);
        /// Select the features chosen in at least this share of them
        min_frequency: Option<f64> = Form { requires: Some("bootstrap"), ..number("F", 0.0, 1.0) };
        /// Compare with an earlier result, and exit with 3 unless that still holds
        against: Option<Given<Selection>> = text("OLD.json");
        /// Keep the columns of --against, and change only those that must change for a clear gain
        sticky: bool = Form { requires: Some("against"), conflicts: &["min_frequency"], ..FLAG };
    }
    "Held-out rows", Scope::HeldOut => {
        /// The number of folds [default: 5]
        folds: Option<usize> = Form { conflicts: &["fold_column"], ..count(2, 100) };
        /// The model that you will fit, which then judges alone: boost, linear or knn [default: the best of them]
        model: Option<String> = text("NAME");
        /// How predictions are scored
        metric: Option<Metric> = text("M");
        /// The class that auc, average-precision and f1 look at [default: the rarer of two]
        positive: Option<String> = text("CLASS");
    }
    "Running", Scope::Every => {
        /// Seeds the folds and every random choice [default: 0]
        seed: Option<u64> = number("N", 0.0, f64::MAX);
    }
}

impl Settings {
    /// The defaults of the command `search`, such as `forward` or `auto`.
    pub fn new(search: &str) -> Self {
        Self { search: search.to_owned(), ..Self::default() }
    }

    pub(crate) fn estimator(&self) -> Estimator {
        self.estimator.unwrap_or_default()
    }
}
