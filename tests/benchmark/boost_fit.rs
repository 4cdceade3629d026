//! Boosted trees alone, for the `boost` suite: `boost_fit TABLE N_TRAINING regression|classification [COLUMN...]`.
//!
//! It learns from the table's first rows and prints the D² of the others, as [`fsel::benchmark::boost`] gives it.

use anyhow::{Context, Result};
use fsel::{Control, ReadOptions, Settings, Table, Task};

#[cfg(not(feature = "python"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let ([file, n_training, task], path) = arguments.split_first_chunk().context("too few arguments")?;
    let table = Table::read(file, &ReadOptions::default(), &Control::default())?;
    let task = if task == "regression" { Task::Regression } else { Task::Classification };
    let settings = Settings { task: Some(task), ..Settings::default() };
    for explained in fsel::benchmark::boost(&table, &settings, n_training.parse()?, path)? {
        println!("{explained}");
    }
    Ok(())
}
