//! The rules that set a selection's size, and how those that read only the search's own curve do it.

use super::{Change, Space, Trace};
use crate::stats::{beats, best_first, tail};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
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

/// What the last feature of each size is worth: its score, and its gain.
fn margins(trace: &Trace, by_size: &BTreeMap<usize, usize>) -> BTreeMap<usize, (f64, f64)> {
    if trace.by_subset {
        let score = |size: Option<usize>| {
            trace.score_after(*by_size.get(&size?)?).or(trace.start_score.filter(|_| size == Some(0)))
        };
        let margin = |size: usize| {
            Some((
                size,
                score(Some(size))
                    .map(|own| (own, score(size.checked_sub(1)).map_or(f64::INFINITY, |below| own - below)))?,
            ))
        };
        return by_size.keys().filter_map(|&size| margin(size)).collect();
    }
    let margin = |step: &super::Step| {
        (
            step.size + usize::from(matches!(step.change, Change::Move(step) if !step.is_add())),
            (step.detail.score, step.detail.worth()),
        )
    };
    trace.steps.iter().map(margin).collect()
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

    /// For `gain` and `score`: the size at which the threshold is met, if the steps so far settle it.
    pub fn threshold_size(self, trace: &Trace, space: &Space) -> Option<usize> {
        if !matches!(self, Self::Gain(_) | Self::Score(_)) {
            return None;
        }
        let by_size = trace.by_size(space);
        let margins = margins(trace, &by_size);
        let mut sizes = by_size
            .keys()
            .copied()
            .filter(|&size| size > space.keep.len())
            .filter_map(|size| Some((size, *margins.get(&size)?)));
        match (self, trace.shrinks(), trace.by_subset) {
            (Self::Gain(least), false, _) => sizes.find(|(_, (_, gain))| beats(least, *gain)).map(|(size, _)| size - 1),
            (Self::Gain(most), true, _) => {
                sizes.rfind(|(_, (_, loss))| loss.is_finite() && beats(*loss, most)).map(|(size, _)| size)
            }
            (Self::Score(least), false, false) => {
                sizes.find(|(_, (score, _))| beats(least, *score)).map(|(size, _)| size - 1)
            }
            (Self::Score(least), true, false) => {
                sizes.rfind(|(_, (score, _))| !beats(least, *score)).map(|(size, _)| size)
            }
            (Self::Score(least), false, true) => {
                margins.iter().find(|(size, (score, _))| **size > 0 && !beats(least, *score)).map(|(size, _)| *size)
            }
            // A score may rise as noise goes, so the line counts only once it has been reached.
            (Self::Score(least), true, true) => sizes
                .rev()
                .skip_while(|(_, (score, _))| beats(least, *score))
                .find(|(_, (score, _))| beats(least, *score))
                .map(|(size, _)| size + 1),
            _ => None,
        }
    }

    /// The size that this rule reads off the trace. The cross-validated rules fall back on the elbow.
    pub fn size(self, trace: &Trace, space: &Space) -> usize {
        let by_size = trace.by_size(space);
        let (smallest, largest) =
            (by_size.keys().next().copied().unwrap_or(0), by_size.keys().next_back().copied().unwrap_or(0));
        let margins = margins(trace, &by_size);
        // The curve of subset scores, or the running total of the features' gains.
        let mut total = 0.0;
        let height = |(&size, &(score, gain)): (&usize, &(f64, f64))| {
            total = if trace.by_subset { score } else { total + gain.clamp(0.0, 1e290) };
            (size, total)
        };
        let curve: Vec<(usize, f64)> =
            margins.iter().filter(|(size, _)| (1..=largest).contains(*size)).map(height).collect();
        let peak = best_first(&curve.iter().map(|point| point.1).collect::<Vec<_>>()).first().map(|&at| curve[at]);
        let size = match self {
            Self::Size | Self::All => largest,
            Self::Alpha(alpha) => {
                let ln_p: Vec<f64> = trace.steps.iter().map(|step| step.detail.ln_p.unwrap_or(0.0)).collect();
                tail::discoveries(&ln_p, alpha).into_iter().filter(|&found| found).count()
            }
            Self::Gain(_) | Self::Score(_) => self.threshold_size(trace, space).unwrap_or_else(|| match (self, peak) {
                (Self::Score(least), Some((size, score))) if trace.by_subset && beats(least, score) => size,
                _ => {
                    if trace.shrinks() {
                        smallest
                    } else {
                        largest
                    }
                }
            }),
            Self::Peak => peak.map_or(largest, |peak| peak.0),
            Self::Elbow | Self::Cv | Self::Best => peak.map_or(largest, |(top_size, top)| {
                let empty = if trace.by_subset {
                    trace.start_score.filter(|score| score.is_finite() && !trace.shrinks()).map(|score| (0, score))
                } else {
                    Some((0, 0.0))
                };
                let (first_size, first) = empty.unwrap_or(curve[0]);
                // The point furthest above the straight line from the start to the last size, drawn at the peak's height.
                let slope = crate::stats::ratio_or_zero(top - first, (curve[curve.len() - 1].0 - first_size) as f64);
                let lead = |&(size, height): &(usize, f64)| height - first - slope * (size - first_size) as f64;
                curve
                    .iter()
                    .rev()
                    .filter(|point| point.0 <= top_size)
                    .reduce(|best, point| if beats(lead(point), lead(best)) { point } else { best })
                    .map_or(top_size, |point| point.0)
            }),
        };
        size.clamp(smallest, largest)
    }
}
