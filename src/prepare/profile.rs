//! What one pass over a column shows: whether it can generalise, and whether it copies another.

use crate::diagnostic::{Warning, quoted};
use crate::kernel::simd;
use crate::result::Exclusion;
use crate::stats::order::count_distinct;
use crate::table::{Column, Kind, names};
use std::hash::BuildHasher;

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
        let all_whole = || values.iter().all(|value| value.is_nan() || value.fract() == 0.0);
        let hint = std::cell::LazyCell::new(|| NameHint::of(name));
        let may_name_rows = column.kind == Kind::Text
            || (column.kind == Kind::Number
                && extent.max - extent.min >= 2.0
                && all_whole()
                && *hint != NameHint::None);
        let distinct = if may_name_rows { count_distinct(values) } else { 0 };
        let share_distinct = distinct as f64 / extent.present as f64;
        let is_long = in_file.len() >= 50;
        let is_identifier = match column.kind {
            Kind::Text => share_distinct > 0.9,
            Kind::Number => {
                (share_distinct >= 0.95 && *hint == NameHint::Row)
                    || (is_long
                        && (in_file[0] == 0.0 || in_file[0] == 1.0)
                        && in_file.windows(2).all(|pair| pair[1] - pair[0] == 1.0))
                    || (is_long && sorted_by_class && in_file.windows(2).all(|pair| pair[0] < pair[1]))
            }
            _ => false,
        };
        let exclusion = match column.kind {
            Kind::Nested => Some(Exclusion::Nested),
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
            groups: (distinct >= 20 && share_distinct <= 0.67 && *hint != NameHint::None).then_some(distinct),
            warnings: column.warnings.clone(),
        }
    }

    pub fn group_warning(&self, name: &str) -> Option<Warning> {
        let message = format!(
            "{} looks like an identifier that repeats ({} values); if its rows belong together, give it to --group, or held-out scores will flatter",
            quoted(name),
            self.groups?
        );
        Some(Warning::new("repeating-identifier", message))
    }
}

#[derive(PartialEq)]
enum NameHint {
    None,
    /// Named like a key.
    Row,
    /// Named like something that many rows may belong to.
    Subject,
}

impl NameHint {
    fn of(name: &str) -> Self {
        const SUBJECTS: [&str; 8] =
            ["patient", "subject", "participant", "customer", "user", "client", "session", "account"];
        let words = names::words(name);
        match words.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
            []
            | ["unnamed", _]
            | ["rownames"]
            | ["index", "level", _]
            | [.., "id" | "no" | "index" | "row" | "key" | "pid" | "uid" | "idx"] => Self::Row,
            [only] if SUBJECTS.contains(only) => Self::Subject,
            [only] if only.strip_suffix("id").is_some_and(|stem| SUBJECTS.contains(&stem)) => Self::Row,
            _ => Self::None,
        }
    }
}
