//! How the stopping rules read a size off the search's own scores.

use super::Rule;
use super::problem::Space;
use super::trace::{Change, Step, Trace};
use crate::stats::{beats, best_first, ratio_or_zero, tail};
use std::collections::BTreeMap;

/// Infinite gains count as this, which leaves room to add them up without overflow.
const LARGEST_GAIN: f64 = 1e290;

/// One size on the search's path.
#[derive(Clone, Copy)]
struct Point {
    size: usize,
    score: f64,
    /// What the last feature of this size adds.
    gain: f64,
}

/// The points of the trace by size. `by_size` is [`Trace::by_size`].
fn points(trace: &Trace, by_size: &BTreeMap<usize, usize>) -> BTreeMap<usize, Point> {
    let of_step = |step: &Step| {
        // A removal scores the feature that left, which belongs to the size before it.
        let is_removal = matches!(step.change, Change::Move(step) if !step.is_add());
        Point { size: step.size + usize::from(is_removal), score: step.detail.score, gain: step.detail.worth() }
    };
    if !trace.by_subset {
        return trace.steps.iter().map(of_step).map(|point| (point.size, point)).collect();
    }
    let score_at = |size: usize| trace.score_after(*by_size.get(&size)?);
    let mut points = BTreeMap::new();
    for &size in by_size.keys() {
        let Some(score) = score_at(size) else { continue };
        let gain = size.checked_sub(1).and_then(score_at).map_or(f64::INFINITY, |smaller| score - smaller);
        points.insert(size, Point { size, score, gain });
    }
    points
}

/// The points of sizes `1..=largest`. Where scores are of features, a size scores the running total of their gains.
fn curve(trace: &Trace, by_size: &BTreeMap<usize, usize>, largest: usize) -> Vec<Point> {
    let mut curve: Vec<Point> = points(trace, by_size).into_values().collect();
    curve.retain(|point| (1..=largest).contains(&point.size));
    if !trace.by_subset {
        let mut total = 0.0;
        for point in &mut curve {
            total += point.gain.clamp(0.0, LARGEST_GAIN);
            point.score = total;
        }
    }
    curve
}

/// The size, up to the peak's, that lies furthest above the line from the start to the last size at the peak's score.
fn elbow(trace: &Trace, curve: &[Point], peak: Point) -> usize {
    let (first_size, first_score) = match trace.start_score {
        _ if !trace.by_subset => (0, 0.0),
        Some(score) if score.is_finite() && !trace.shrinks() => (0, score),
        _ => (curve[0].size, curve[0].score),
    };
    let slope = ratio_or_zero(peak.score - first_score, (curve[curve.len() - 1].size - first_size) as f64);
    let above_line = |point: Point| point.score - first_score - slope * (point.size - first_size) as f64;
    let mut best = peak;
    for &point in curve.iter().rev().filter(|point| point.size < peak.size) {
        if beats(above_line(point), above_line(best)) {
            best = point;
        }
    }
    best.size
}

impl Rule {
    /// For `gain` and `score`: the size at which the threshold is met, if the steps so far settle it.
    pub fn threshold_size(self, trace: &Trace, space: &Space) -> Option<usize> {
        let (Self::Gain(threshold) | Self::Score(threshold)) = self else { return None };
        let by_size = trace.by_size(space);
        let points = points(trace, &by_size);
        let mut past_kept = by_size.keys().filter(|&&size| size > space.keep.len()).filter_map(|size| points.get(size));
        let scores_low = |point: &&Point| beats(threshold, point.score);
        let size = match (self, trace.shrinks()) {
            (Self::Gain(_), false) => past_kept.find(|point| beats(threshold, point.gain))?.size - 1,
            (Self::Gain(_), true) => {
                past_kept.rfind(|point| point.gain.is_finite() && beats(point.gain, threshold))?.size
            }
            (_, false) if trace.by_subset => points.values().find(|point| point.size > 0 && !scores_low(point))?.size,
            // A subset's score may rise as noise is removed, so the threshold counts only once it has been reached.
            (_, true) if trace.by_subset => past_kept.rev().skip_while(scores_low).find(scores_low)?.size + 1,
            (_, false) => past_kept.find(scores_low)?.size - 1,
            (_, true) => past_kept.rfind(|point| !scores_low(point))?.size,
        };
        Some(size)
    }

    /// The size that this rule reads off the trace. The cross-validated rules fall back on the elbow.
    pub fn size(self, trace: &Trace, space: &Space) -> usize {
        let by_size = trace.by_size(space);
        let smallest = by_size.keys().next().copied().unwrap_or(0);
        let largest = by_size.keys().next_back().copied().unwrap_or(0);
        let curve = curve(trace, &by_size, largest);
        let scores: Vec<f64> = curve.iter().map(|point| point.score).collect();
        let peak = best_first(&scores).first().map(|&at| curve[at]);
        let size = self.threshold_size(trace, space).unwrap_or_else(|| match (self, peak) {
            (Self::Alpha(alpha), _) => {
                let ln_p: Vec<f64> = trace.steps.iter().map(|step| step.detail.ln_p.unwrap_or(0.0)).collect();
                tail::discoveries(&ln_p, alpha).into_iter().filter(|&found| found).count()
            }
            // No subset reaches the threshold, so take the best.
            (Self::Score(threshold), Some(peak)) if trace.by_subset && beats(threshold, peak.score) => peak.size,
            (Self::Gain(_) | Self::Score(_), _) if trace.shrinks() => smallest,
            (Self::Peak, Some(peak)) => peak.size,
            (Self::Elbow | Self::Cv | Self::Best, Some(peak)) => elbow(trace, &curve, peak),
            _ => largest,
        });
        size.clamp(smallest, largest)
    }
}
