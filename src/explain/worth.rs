//! Held-out losses and gains, from fits with and without each feature.

use super::screen::{Finding, Screened};
use super::words::{Worth, is_clear};
use crate::judge::{Estimate, Judge, Scored};
use crate::learner;
use crate::prepare::Feature;
use crate::result::Substitute;
use crate::stats::best_first;
use anyhow::Result;
use foldhash::HashMap;

/// How many features are tried in a selected one's place, and how many beside them all.
const MOST_SUBSTITUTES: usize = 3;
const MOST_ADDITIONS: usize = 4;
/// A feature that correlates less than this has under a twentieth of another's variance to offer.
const LEAST_CORRELATION: f64 = 0.22;
/// A substitute wins back this share of the loss, and by this many standard errors, since several are tried.
const LEAST_SHARE: f64 = 0.1;
const SURE: f64 = 1.5;
/// From this correlation, a selected feature is named as the reason why another is not missed.
const DOUBLE: f64 = 0.7;

pub struct Fits<'j> {
    pub judge: &'j Judge<'j>,
    pub model: &'static learner::Spec,
    pub selected: &'j [Feature],
    pub screened: &'j Screened,
}

impl Fits<'_> {
    /// Of the selected feature at `place`.
    pub fn worth(&self, place: usize) -> Result<Worth> {
        let (data, feature) = (self.judge.examples.view.data, self.selected[place]);
        let rivals = self.rivals(place);
        let gains = Scored::without(self.judge, self.model, self.selected, feature, &rivals)?.gains();
        let loss = gains[0];
        let mut substitutes: Vec<Substitute> = (rivals.iter().zip(&gains[1..]))
            .filter(|&(_, &gain)| is_clear(loss) && gain.score > (SURE * gain.error).max(LEAST_SHARE * loss.score))
            .map(|(&rival, gain)| Substitute { feature: data.name(rival), share: gain.score / loss.score })
            .collect();
        substitutes.sort_by(|a, b| b.share.total_cmp(&a.share));
        substitutes.iter_mut().for_each(|substitute| substitute.share = substitute.share.min(1.0));
        let double = self.screened.alike[place].iter().find(|(other, r)| *r >= DOUBLE && self.selected.contains(other));
        Ok(Worth {
            loss: Some(loss),
            substitutes,
            partner: self.screened.partners[place].map(|partner| data.name(partner)),
            double: double.map(|&(other, _)| data.name(other)),
        })
    }

    /// The features that were not selected and are likeliest to stand in: the closest, and any other that it covers.
    fn rivals(&self, place: usize) -> Vec<Feature> {
        let alike = self.screened.alike[place].iter().take_while(|(_, r)| *r >= LEAST_CORRELATION);
        let is_covered = |finding: &Finding| matches!(finding, Finding::Covered(by) if by[0] == self.selected[place]);
        let covered = self.screened.others.iter().filter(|other| is_covered(&other.finding));
        let mut rivals = Vec::new();
        for feature in alike.map(|pair| pair.0).chain(covered.map(|other| other.feature)) {
            if rivals.len() < MOST_SUBSTITUTES && !self.selected.contains(&feature) && !rivals.contains(&feature) {
                rivals.push(feature);
            }
        }
        rivals
    }

    /// The D² of the selected features, and what the most promising of the others would add to it.
    pub fn gains(&self) -> Result<(f64, HashMap<Feature, Estimate>)> {
        let others = &self.screened.others;
        let addition = |at: usize| match others[at].finding {
            Finding::Adds => Some(vec![others[at].feature]),
            Finding::AddsWith(partner) if self.selected.contains(&partner) => Some(vec![others[at].feature]),
            Finding::AddsWith(partner) => Some(vec![others[at].feature, partner]),
            _ => None,
        };
        let order = best_first(&others.iter().map(|other| other.promise).collect::<Vec<_>>());
        let additions: Vec<Vec<Feature>> = order.into_iter().filter_map(addition).take(MOST_ADDITIONS).collect();
        let scored = Scored::branches(self.judge, self.model, self.selected, &additions)?;
        Ok((scored.d2(0), additions.iter().map(|added| added[0]).zip(scored.gains()).collect()))
    }
}
