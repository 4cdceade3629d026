//! The rules that set a selection's size.

use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Rule {
    /// The smallest size whose held-out score is within one standard error of the best.
    Cv,
    /// The size with the best held-out score.
    Best,
    Elbow,
    Gain(f64),
    Score(f64),
    /// `-k`.
    Size,
    /// The columns that pass the Benjamini-Hochberg rule at this level.
    Alpha(f64),
    /// Everything that the search lists.
    All,
    /// The search's own best score.
    Peak,
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let threshold = text
            .split_once(':')
            .and_then(|(name, value)| Some((name, value.parse().ok().filter(|value: &f64| value.is_finite())?)));
        match (text, threshold) {
            ("cv", _) => Ok(Self::Cv),
            ("best", _) => Ok(Self::Best),
            ("elbow", _) => Ok(Self::Elbow),
            (_, Some(("gain", least))) => Ok(Self::Gain(least)),
            (_, Some(("score", least))) => Ok(Self::Score(least)),
            _ => Err("use cv, best, elbow, gain:X or score:X".into()),
        }
    }
}

impl TryFrom<String> for Rule {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gain(value) | Self::Score(value) => write!(f, "{}:{value}", self.name()),
            _ => f.write_str(self.name()),
        }
    }
}

impl From<Rule> for String {
    fn from(rule: Rule) -> Self {
        rule.to_string()
    }
}

impl Rule {
    /// The stop reason that it gives.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cv => "cv",
            Self::Best | Self::Peak => "best",
            Self::Elbow => "elbow",
            Self::Gain(_) => "gain",
            Self::Score(_) => "score",
            Self::Size => "k",
            Self::Alpha(_) => "alpha",
            Self::All => "all",
        }
    }

    pub fn is_cross_validated(self) -> bool {
        matches!(self, Self::Cv | Self::Best)
    }
}
