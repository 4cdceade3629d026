//! All that a search knows of a criterion: feature numbers in, scores out.

use anyhow::Result;
use rayon::prelude::*;

/// A feature's position among those that the criterion was built for.
pub type Id = usize;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Move {
    Add(Id),
    Remove(Id),
}

impl Move {
    pub fn id(self) -> Id {
        let (Self::Add(id) | Self::Remove(id)) = self;
        id
    }

    pub fn is_add(self) -> bool {
        matches!(self, Self::Add(_))
    }

    pub fn apply_to(self, set: &mut Vec<Id>) {
        match self {
            Self::Add(id) => set.push(id),
            Self::Remove(id) => set.retain(|&other| other != id),
        }
    }

    pub fn applied(self, set: &[Id]) -> Vec<Id> {
        let mut set = set.to_vec();
        self.apply_to(&mut set);
        set
    }

    /// A column's worth as the value of this move: the less it is worth, the better to remove it.
    pub fn signed(self, worth: f64) -> f64 {
        if self.is_add() { worth } else { -worth }
    }
}

/// Which values of a batch must be exact.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// Only those that could be the best. The others may be any value below it.
    Best,
    All,
}

/// What a result shows of a step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Detail {
    pub score: f64,
    pub raw: Option<f64>,
    /// What the column adds, where `score` is a column's but is not that.
    pub gain: Option<f64>,
    pub ln_p: Option<f64>,
    pub df: Option<f64>,
}

impl Detail {
    /// What a column adds, where scores are those of columns.
    pub fn worth(&self) -> f64 {
        self.gain.unwrap_or(self.score)
    }

    pub fn of(score: f64) -> Self {
        Self { score, ..Self::default() }
    }

    /// Of one column against several targets. The p-value is for a link to any of them, by Bonferroni's rule.
    pub fn mean(details: &[Self]) -> Self {
        let n = details.len() as f64;
        let mean = |field: fn(&Self) -> Option<f64>| details.iter().map(|detail| Some(field(detail)? / n)).sum();
        let least_p = details.iter().filter_map(|detail| detail.ln_p).reduce(f64::min);
        Self {
            score: details.iter().map(|detail| detail.score / n).sum(),
            raw: mean(|detail| detail.raw),
            gain: mean(|detail| detail.gain),
            ln_p: least_p.map(|ln_p| (ln_p + n.ln()).min(0.0)),
            df: details[0].df.filter(|_| details.iter().all(|detail| detail.df == details[0].df)),
        }
    }
}

pub type BoxedCursor<'a> = Box<dyn Cursor<'a> + 'a>;

/// Built for one set of rows. Higher is always better.
pub trait Criterion: Send + Sync {
    /// The score of a whole subset, from scratch.
    fn subset(&self, set: &[Id]) -> Result<f64>;

    /// How good a move is, from scratch: the definition, and the oracle that tests hold every cursor to.
    fn value(&self, set: &[Id], step: Move) -> Result<f64> {
        self.subset(&step.applied(set))
    }

    /// The value of each move, all additions or all removals. Override it where a step's moves can share work.
    fn values(&self, set: &[Id], moves: &[Move]) -> Result<Vec<f64>> {
        moves.par_iter().map(|&step| self.value(set, step)).collect()
    }

    /// Override it where work can be kept from one step to the next.
    fn cursor(&self, set: &[Id]) -> Result<BoxedCursor<'_>> {
        Ok(Box::new(FromScratch { criterion: self, set: set.to_vec() }))
    }

    /// A subset's score with whatever else the result shows of it.
    fn describe(&self, _set: &[Id], score: f64) -> Detail {
        Detail::of(score)
    }

    /// How much a model fitted on `set` relies on each member. Only for criteria whose spec offers weights.
    fn weights(&self, _set: &[Id]) -> Result<Vec<f64>> {
        anyhow::bail!("this criterion has no weights")
    }
}

/// A subset, and whatever makes its next move cheap.
pub trait Cursor<'a>: Send + Sync {
    /// The value of each move. They are all additions or all removals.
    fn probe(&mut self, moves: &[Move], need: Need) -> Result<Vec<f64>>;

    fn apply(&mut self, step: Move) -> Result<()>;

    /// A column's own figures, for a move that was just probed. `None` where a move's value is the subset's score.
    fn describe(&self, _step: Move) -> Option<Detail> {
        None
    }

    /// A second opinion on moves whose values tie. Those that tie here too go to the leftmost column.
    fn tiebreak(&self, _step: Move) -> f64 {
        0.0
    }

    /// A copy, where that is cheaper than building the cursor again.
    fn fork(&self) -> Option<BoxedCursor<'a>> {
        None
    }
}

struct FromScratch<'a, C: ?Sized> {
    criterion: &'a C,
    set: Vec<Id>,
}

impl<'a, C: Criterion + ?Sized> Cursor<'a> for FromScratch<'a, C> {
    fn probe(&mut self, moves: &[Move], _: Need) -> Result<Vec<f64>> {
        self.criterion.values(&self.set, moves)
    }

    fn apply(&mut self, step: Move) -> Result<()> {
        step.apply_to(&mut self.set);
        Ok(())
    }
}

/// A one-column criterion for a search that compares whole subsets.
pub struct Summed(pub Box<dyn Criterion>);

impl Criterion for Summed {
    fn subset(&self, set: &[Id]) -> Result<f64> {
        self.0.subset(set)
    }
}
