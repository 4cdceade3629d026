//! What one pass over a column shows: whether it can generalise, and whether it copies another.

use crate::diagnostic::{Warning, quoted};
use crate::kernel::{Extent, simd};
use crate::result::Exclusion;
use crate::stats::order::count_distinct;
use crate::stats::random::derive;
use crate::table::sparse::SparseColumn;
use crate::table::{Column, Kind, names};
use std::hash::BuildHasher;

/// The share of distinct values from which whole numbers may be keys. It allows for a few repeated rows.
const KEYS_DISTINCT: f64 = 0.95;
/// Past this share of distinct labels, too few recur for a model to learn from.
const LABELS_DISTINCT: f64 = 0.9;
/// Up to this share, an identifier has one and a half rows or more on average.
const GROUPS_DISTINCT: f64 = 0.67;
/// Fewer values than this are more likely categories, whatever their name.
const FEWEST_SUBJECTS: usize = 20;
/// A key with fewer values than this is more likely a code, such as a type of admission, than a subject.
const MOST_CODES: usize = 100;
/// In a shorter table a measurement may well count 1, 2, 3.
const FEWEST_COUNTED_ROWS: usize = 50;

#[derive(Clone, Debug)]
pub struct Profile {
    pub kind: Kind,
    pub exclusion: Option<Exclusion>,
    pub fingerprint: u64,
    /// The number of distinct values, where they look like the identifiers of groups of rows.
    pub groups: Option<usize>,
    pub warnings: Vec<Warning>,
}

impl Profile {
    /// `column` has the rows in use, and `in_file` every row in the file's order.
    pub fn of(name: &str, column: &Column, in_file: &[f64], sorted_by_class: bool) -> Self {
        let values = &column.values;
        let extent = simd().extent(values);
        let hint = std::cell::LazyCell::new(|| NameHint::of(name));
        let are_whole = column.kind == Kind::Number
            && extent.max - extent.min >= 2.0
            && values.iter().all(|value| value.is_nan() || value.fract() == 0.0);
        let may_name_rows = column.kind == Kind::Text || (are_whole && *hint != NameHint::None);
        let distinct = if may_name_rows { count_distinct(values) } else { 0 };
        let share_distinct = distinct as f64 / extent.present as f64;
        let is_identifier = if are_whole {
            let is_named = match *hint {
                NameHint::Index => true,
                NameHint::Key | NameHint::SubjectKey => share_distinct >= KEYS_DISTINCT,
                NameHint::Numbering => share_distinct >= KEYS_DISTINCT && is_dealt_out(distinct, &extent),
                NameHint::Subject | NameHint::None => false,
            };
            is_named || counts_rows(in_file, &extent, sorted_by_class)
        } else {
            share_distinct > LABELS_DISTINCT
        };
        let names_groups = distinct >= FEWEST_SUBJECTS
            && share_distinct <= GROUPS_DISTINCT
            && match *hint {
                NameHint::Subject | NameHint::SubjectKey => true,
                NameHint::Key => distinct >= MOST_CODES,
                NameHint::Index | NameHint::Numbering | NameHint::None => false,
            };
        let exclusion = match column.kind {
            Kind::Nested => Some(Exclusion::Nested),
            _ if column.is_index => Some(Exclusion::Identifier),
            _ if extent.present == 0 => Some(Exclusion::Empty),
            _ if extent.min == extent.max => Some(Exclusion::Constant),
            Kind::Date => Some(Exclusion::Date),
            _ => is_identifier.then_some(Exclusion::Identifier),
        };
        let labels =
            if column.labels.is_empty() { 0 } else { foldhash::fast::FixedState::default().hash_one(&column.labels) };
        Self {
            kind: column.kind,
            exclusion,
            fingerprint: simd().fingerprint(values) ^ labels,
            groups: names_groups.then_some(distinct),
            warnings: column.warnings.clone(),
        }
    }

    /// `column` has the rows in use. With so many zeros it names neither rows nor groups.
    pub fn of_sparse(SparseColumn { rows, cells }: &SparseColumn) -> Self {
        let hashes = rows.iter().zip(&cells.values).map(|(&row, value)| derive(value.to_bits(), row.into()));
        Self {
            kind: cells.kind,
            exclusion: rows.is_empty().then_some(Exclusion::Constant),
            fingerprint: hashes.fold(cells.labels.len() as u64, u64::wrapping_add),
            groups: None,
            warnings: cells.warnings.clone(),
        }
    }

    pub fn group_warning(&self, name: &str) -> Option<Warning> {
        let message = format!(
            "{} looks like an identifier that repeats ({} values); if its rows belong together, give it to --group, or held-out scores will be optimistic",
            quoted(name),
            self.groups?
        );
        Some(Warning::new("repeating-identifier", message))
    }
}

/// One value and gaps, as a ticked box is saved, becomes a column of two levels that every criterion can score.
pub fn gaps_as_level(mut column: Column) -> Column {
    let mut present = column.values.iter().filter(|value| !value.is_nan());
    let has_one_value = present.next().is_some_and(|first| present.all(|value| value == first));
    if has_one_value && column.values.iter().any(|value| value.is_nan()) {
        column.values.iter_mut().for_each(|value| *value = f64::from(!value.is_nan()));
        (column.kind, column.labels) = (Kind::Boolean, vec!["missing".to_owned(), "present".to_owned()]);
    }
    column
}

/// Whether whole numbers repeat far less than measurements in their range would, as numbers that are dealt out do.
fn is_dealt_out(distinct: usize, extent: &Extent) -> bool {
    /// With this many repeats expected, none at all has a chance of under 1%.
    const MARGIN: f64 = 5.0;
    let (n_draws, range) = (extent.present as f64, extent.max - extent.min + 1.0);
    // The birthday problem, for even draws. Any other distribution repeats more.
    let expected_repeats = n_draws + range * (-n_draws / range).exp_m1();
    expected_repeats >= MARGIN * (n_draws - distinct as f64 + 1.0)
}

/// Whether whole numbers are the rows' positions, or in a file sorted by class the positions that they once had.
fn counts_rows(in_file: &[f64], extent: &Extent, sorted_by_class: bool) -> bool {
    let steps = || in_file.windows(2).map(|pair| pair[1] - pair[0]);
    let is_position = || (in_file[0] == 0.0 || in_file[0] == 1.0) && steps().all(|step| step == 1.0);
    let was_position = || sorted_by_class && steps().all(|step| step > 0.0) && is_dealt_out(extent.present, extent);
    in_file.len() >= FEWEST_COUNTED_ROWS && (is_position() || was_position())
}

/// What a column's name suggests. Its values must agree.
#[derive(PartialEq)]
enum NameHint {
    None,
    /// What pandas and R call their row numbers, which repeat where tables were stacked.
    Index,
    /// `order_id`.
    Key,
    /// `invoice_no`, but also `price_index`.
    Numbering,
    /// `patient`: something that many rows may belong to.
    Subject,
    /// `patient_id`, or just `id`.
    SubjectKey,
}

impl NameHint {
    fn of(name: &str) -> Self {
        const SUBJECTS: [&str; 8] =
            ["patient", "subject", "participant", "customer", "user", "client", "session", "account"];
        let words = names::words(name);
        match words.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
            [] | ["unnamed", "0"] | ["rownames"] => Self::Index,
            ["id" | "pid" | "uid"] => Self::SubjectKey,
            [.., subject, "id" | "no" | "key" | "idx"] if SUBJECTS.contains(subject) => Self::SubjectKey,
            [only] if only.strip_suffix("id").is_some_and(|stem| SUBJECTS.contains(&stem)) => Self::SubjectKey,
            [only] if SUBJECTS.contains(only) => Self::Subject,
            [.., "id" | "pid" | "uid" | "key"] => Self::Key,
            ["unnamed", _] | [.., "no" | "index" | "row" | "idx"] => Self::Numbering,
            _ => Self::None,
        }
    }
}
