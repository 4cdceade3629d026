//! Double input symmetrical relevance: JMI with each term as a share of the entropy involved.

use super::engine::information::{self, Beside, Information, Partner};
use super::engine::pairwise::{Rule, Terms};
use super::{Doc, Family, Spec};
use crate::prepare::planes::Scratch;
use crate::stats::ratio_or_zero;

pub const SPEC: Spec = Spec {
    name: "disr",
    family: Family::Conditional,
    unit: "bits, then shares",
    doc: Doc {
        formula: "The sum of `I(x, w; y) / H(x, w, y)` over the chosen `w`. Only the first pick is in bits.",
        source: "Meyer and Bontempi (2006)",
        text: "counted",
        cost: "`n p k`",
        misleads: "It favours columns with little entropy, such as nearly constant ones. Use `jmi`.",
    },
    build: information::build::<Disr>,
    ..Spec::COUNTING
};

struct Disr;

impl Rule<Information> for Disr {
    const HAS_GAIN: bool = true;

    fn terms(source: &Information, group: usize, partner: &Partner, scratch: &mut Scratch) -> Terms {
        let Beside { joint, entropy, .. } = source.beside(group, partner, scratch);
        let [value, raw] =
            [joint.value, joint.raw].map(|bits| std::array::from_fn(|lane| ratio_or_zero(bits[lane], entropy[lane])));
        Terms { value, raw, ..joint }
    }
}
