//! What the selecting commands choose, seen through the real binary.
//!
//! Tests on public tables that are not in `fixtures/` are ignored where `../shared` is absent.
//! Statistical tests are seeded, and print their measured rates under `--nocapture`.

#[path = "../common/mod.rs"]
mod common;
mod generate;
mod pairs;
mod support;

mod against;
mod boost;
mod calendar;
mod constraints;
mod contract;
mod cut_short;
mod error_rates;
mod exec;
mod explain;
mod folds;
mod golden;
mod invariance;
mod judge;
mod known_answers;
mod messages;
mod noise;
mod prune;
mod references;
mod scores;
mod searches;
mod stable;
mod sticky;
mod structure;
mod targets;
mod traps;
mod validation;
