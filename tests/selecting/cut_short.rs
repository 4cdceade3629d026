//! Limits on the size and the cost hold however a run ends.

use crate::generate::planted;
use crate::support::{Outcome, for_each};

/// Scores a subset by whether it has `s0` and `s1` for `n_answers` requests, and then does `ending`.
fn evaluator(n_answers: usize, ending: &str) -> String {
    format!(
        "n=0; while [ $n -lt {n_answers} ] && read line; do n=$((n + 1)); score=0; \
         case $line in *s0*) score=2;; esac; case $line in *s1*) score=$((score + 1));; esac; echo $score; done; {ending}"
    )
}

/// A search of ten columns, of which `s0` costs 3, `s1` costs 2 and the others 1.
fn run(line: &str, evaluator: &str) -> Outcome {
    let data = planted(0, 40, &[1.0, 1.0], 8).save();
    data.dir.write("costs.csv", "column,cost\ns0,3\ns1,2\nn*,1\n");
    Outcome::of(&data.run_with(&format!("{line} --costs costs.csv -c exec"), &["--exec", evaluator]))
}

const FROM_ALL: [&str; 4] =
    ["backward", "backward --step 0.3", "floating --from full", "plus-minus --add 1 --remove 2"];
const OTHERS: [&str; 7] = ["rank", "forward", "floating", "plus-minus", "exhaustive", "anneal", "genetic"];

#[test]
fn every_search_stays_within_each_limit_wherever_it_is_cut_short() {
    for_each(FROM_ALL.into_iter().chain(OTHERS), |search| {
        for n_answers in [0, 5, 14] {
            for (limit, most, budget) in [("-k 3", 3, 99), ("--max-size 3 --keep n0", 3, 99), ("--budget 4", 10, 4)] {
                let selected = run(&format!("{search} {limit}"), &evaluator(n_answers, "exit")).selected();
                let cost_of = |name: &String| match name.as_str() {
                    "s0" => 3,
                    "s1" => 2,
                    _ => 1,
                };
                let cost: usize = selected.iter().map(cost_of).sum();
                assert!(selected.len() <= most && cost <= budget, "{limit} after {n_answers}: {selected:?}");
                assert!(!limit.contains("--keep") || selected.contains(&"n0".to_owned()), "{selected:?}");
            }
        }
    });
}

#[test]
fn an_elimination_that_is_cut_short_keeps_the_columns_that_were_worth_most() {
    for_each(FROM_ALL, |search| _ = run(&format!("{search} -k 2"), &evaluator(14, "exit")).selects("s0 s1"));
    let timed_out = run("backward -k 2 --budget 5 --time-limit 1s", &evaluator(14, "while read line; do :; done"));
    assert_eq!(timed_out.selects("s0 s1")["stop"]["reason"], "time-limit");
}
