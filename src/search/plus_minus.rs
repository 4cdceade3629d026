//! Plus-l take-away-r (Stearns 1976).

use super::stepper::Stepper;
use super::{About, LINEAR, Needs, Problem, Sizing, Spec, Trace};
use crate::diagnostic::refuse;
use anyhow::Result;

pub const SPEC: Spec = Spec {
    about: About {
        name: "plus-minus",
        purpose: "Add K columns and remove L, again and again",
        example: "fsel plus-minus fixtures/churn.csv --add 3 --remove 2 -k 5",
        cost: "`K / (K − L)` times `forward`",
        misses: "It steps back by rote, not where that helps. Use `floating`.",
    },
    criterion: LINEAR,
    needs: Needs::Moves,
    sizing: Sizing::Path,
    run,
};

fn run(problem: &Problem, trace: &mut Trace) -> Result<()> {
    let space = problem.space;
    let add = problem.settings.add.unwrap_or(2);
    let remove = problem.settings.remove.unwrap_or(1);
    if add == remove {
        refuse!("add", "--add and --remove are both {add}, so the size would never change; make one larger");
    }
    let grows = add > remove;
    problem.control.begin("searching", 0);
    let mut stepper = Stepper::two_way(problem, trace, grows)?;
    let is_short = |size: usize| if grows { size < space.size } else { size > space.floor() };
    let has_room = |size: usize| if grows { size < space.ceiling } else { size > space.floor().min(1) };
    while is_short(stepper.set.len()) && !stepper.is_settled() {
        let mut onward = 0;
        while onward < add.max(remove) && has_room(stepper.set.len()) && stepper.step(grows)? {
            onward += 1;
        }
        if onward == 0 {
            break;
        }
        // A round that was cut short still ends at least one step further on.
        for _ in 0..add.min(remove).min(onward - 1) {
            stepper.step(!grows)?;
        }
    }
    Ok(())
}
