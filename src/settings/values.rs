//! The values of options that are neither text nor numbers.

use crate::option::{Form, Value, choices};
use crate::result::Reason;
use crate::stats::entropy::Estimator;
use crate::stats::metric::Metric;
use crate::target::Task;
use serde::{Deserialize, Serialize};
use strum::VariantNames;

choices!(Binning, Estimator, Metric, Start, Task);

/// How a column of numbers is cut into bins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Binning {
    #[default]
    Quantile,
    Width,
}

/// The subset that `floating` starts from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Start {
    Empty,
    Full,
}

/// What sets a selection's size. The hidden rules follow from other options.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(into = "String")]
pub enum Rule {
    /// The smallest size that is not shown to lose more than 1% of the best D².
    Cv,
    /// The size with the best held-out score.
    Best,
    /// The smallest size that keeps this share of the best D².
    Share(f64),
    /// The bend of the search's own curve.
    Elbow,
    /// Stop once a step gains less than this.
    Gain(f64),
    /// Stop at this score.
    Score(f64),
    /// `-k`.
    #[doc(hidden)]
    Size,
    /// The columns that pass the Benjamini-Hochberg rule at this level.
    #[doc(hidden)]
    Alpha(f64),
    /// Everything that the search lists.
    #[doc(hidden)]
    All,
    /// The search's own best score.
    #[doc(hidden)]
    Peak,
}

impl Rule {
    pub(crate) fn reason(self) -> Reason {
        match self {
            Self::Cv => Reason::Cv,
            Self::Best | Self::Peak => Reason::Best,
            Self::Share(_) => Reason::Share,
            Self::Elbow => Reason::Elbow,
            Self::Gain(_) => Reason::Gain,
            Self::Score(_) => Reason::Score,
            Self::Size => Reason::K,
            Self::Alpha(_) => Reason::Alpha,
            Self::All => Reason::All,
        }
    }

    pub(crate) fn is_cross_validated(self) -> bool {
        matches!(self, Self::Cv | Self::Best | Self::Share(_))
    }
}

impl Value for Rule {
    const HINT: &str = "use cv, best, share:X (above 0 and up to 1), elbow, gain:X or score:X";

    fn parse(text: &str) -> anyhow::Result<Option<Self>> {
        Ok(match text.split_once(':') {
            Some(("share", share)) => share.parse().ok().map(Self::Share),
            Some(("gain", least)) => least.parse().ok().map(Self::Gain),
            Some(("score", least)) => least.parse().ok().map(Self::Score),
            _ => [Self::Cv, Self::Best, Self::Elbow].into_iter().find(|&rule| String::from(rule) == text),
        })
    }

    fn is_valid(&self, _: &Form) -> bool {
        match self {
            Self::Gain(least) | Self::Score(least) => least.is_finite(),
            Self::Share(share) => *share > 0.0 && *share <= 1.0,
            _ => matches!(self, Self::Cv | Self::Best | Self::Elbow),
        }
    }
}

impl From<Rule> for String {
    fn from(rule: Rule) -> Self {
        match rule {
            Rule::Gain(value) | Rule::Score(value) | Rule::Share(value) => format!("{}:{value}", rule.reason()),
            _ => rule.reason().to_string(),
        }
    }
}
