//! One typed column.

use crate::diagnostic::Warning;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    #[default]
    Number,
    Boolean,
    Text,
    Date,
    Nested,
}

#[derive(Clone, Debug, Default)]
pub struct Column {
    pub kind: Kind,
    /// A number, a date in seconds, or a label's position. NaN is a missing cell.
    pub values: Vec<f64>,
    /// The labels of a text or boolean column, in an order that does not depend on the rows'.
    pub labels: Vec<String>,
    /// Dates that read as well with the day first as with the month first.
    pub ambiguous_dates: bool,
    /// For dates that start with the day or the month in digits: which of the two.
    pub day_first: Option<bool>,
    /// The numbers that were found to stand for no value, and are now missing cells.
    pub sentinels: Vec<f64>,
    /// The file says that this column only names its rows.
    pub is_index: bool,
    pub warnings: Vec<Warning>,
}

impl Column {
    pub fn of(kind: Kind, values: Vec<f64>) -> Self {
        Self { kind, values, ..Self::default() }
    }

    /// Makes the cells that hold one of `markers` missing, and counts them.
    pub fn blank(&mut self, markers: &[f64]) -> usize {
        if markers.is_empty() {
            return 0;
        }
        self.values.iter_mut().filter(|value| markers.contains(value)).map(|value| *value = f64::NAN).count()
    }

    /// The cells at `rows`, where `None` is a missing cell. Labels of text that no longer occur are dropped.
    pub fn take(mut self, rows: &[Option<u32>]) -> Self {
        self.values = rows.iter().map(|row| row.map_or(f64::NAN, |row| self.values[row as usize])).collect();
        if self.kind != Kind::Text {
            return self;
        }
        let mut occurs = vec![false; self.labels.len()];
        self.values.iter().filter(|value| !value.is_nan()).for_each(|&value| occurs[value as usize] = true);
        let kept: Vec<usize> = (0..occurs.len()).filter(|&label| occurs[label]).collect();
        for value in self.values.iter_mut().filter(|value| !value.is_nan()) {
            *value = kept.partition_point(|&label| label < *value as usize) as f64;
        }
        self.labels = kept.into_iter().map(|label| std::mem::take(&mut self.labels[label])).collect();
        self
    }

    /// The same cells as numbers, if every label is one, as codes such as `007` are.
    pub fn codes_as_numbers(mut self) -> Self {
        let numbers: Option<Vec<f64>> =
            self.labels.iter().map(|label| label.parse::<u64>().ok().map(|code| code as f64)).collect();
        if let (Kind::Text, Some(numbers)) = (self.kind, numbers) {
            self.values.iter_mut().filter(|value| !value.is_nan()).for_each(|value| *value = numbers[*value as usize]);
            (self.kind, self.labels) = (Kind::Number, Vec::new());
        }
        self
    }

    /// The same cells with each distinct value as a label.
    pub fn into_categories(mut self) -> Self {
        if matches!(self.kind, Kind::Number | Kind::Date) {
            let mut distinct: Vec<f64> = self.values.iter().copied().filter(|value| !value.is_nan()).collect();
            distinct.sort_unstable_by(f64::total_cmp);
            distinct.dedup();
            for value in self.values.iter_mut().filter(|value| !value.is_nan()) {
                *value = distinct.partition_point(|other| other < value) as f64;
            }
            self.labels = distinct.iter().map(f64::to_string).collect();
            self.kind = Kind::Text;
        }
        self
    }
}
