//! Runs a call on threads of its own. Python's thread waits without the interpreter lock, and wakes to take Ctrl-C and
//! to run the user's scorer.
//!
//! The threads end with the call, since a process that is forked later would wait for ever on a pool that it lacks.

use super::error::exception;
use crate::cli::allocator::{RESCUE, Rescue};
use crate::cli::bug;
use crate::cli::session::{GRACE, Running, STACK_BYTES};
use crate::{Control, Scorer};
use anyhow::Result;
use pyo3::exceptions::{PyMemoryError, PyOSError, PyTypeError};
use pyo3::prelude::*;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

/// How long Ctrl-C can go unnoticed.
const POLL: Duration = Duration::from_millis(20);

enum Event<T> {
    Question { features: Vec<String>, answer: Sender<f64> },
    Done(Result<T>),
    OutOfMemory,
}

/// `work` gets the limits of `running`, and `function` as a scorer.
pub fn run<T: Send + 'static>(
    py: Python,
    running: &Running,
    function: Option<&Bound<PyAny>>,
    work: impl FnOnce(&Control, Option<Scorer>) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let (control, (sender, mut events)) = (running.control(), channel());
    let (pool, threads) = start_pool(running, &control, sender.clone())?;
    let (cancel, scorer) = (control.cancel.clone(), function.map(|_| asking(sender.clone())));
    pool.spawn(move || drop(sender.send(Event::Done(bug::caught(|| work(&control, scorer))))));
    drop(pool);
    match wait(py, &mut events, function) {
        Ok(outcome) => {
            py.detach(|| threads.into_iter().for_each(|thread| drop(thread.join())));
            outcome.map_err(exception)
        }
        Err(error) => {
            cancel.store(true, Ordering::Relaxed);
            // Work that cannot stop, such as a read from a silent pipe, is left behind. It owns all that it uses.
            py.detach(move || while let Ok(Event::Question { .. }) = events.recv_timeout(GRACE) {});
            Err(error)
        }
    }
}

fn start_pool<T: Send + 'static>(
    running: &Running,
    control: &Control,
    sender: Sender<Event<T>>,
) -> PyResult<(rayon::ThreadPool, Vec<JoinHandle<()>>)> {
    let (largest_block, mut threads) = (control.max_memory.unwrap_or(u64::MAX), Vec::new());
    let spawn = |thread: rayon::ThreadBuilder| {
        let sender = sender.clone();
        let body = move || {
            let report = Box::new(move || drop(sender.send(Event::OutOfMemory)));
            RESCUE.with(|rescue| drop(rescue.set(Rescue { largest_block, report })));
            thread.run();
        };
        threads.push(std::thread::Builder::new().stack_size(STACK_BYTES).spawn(body)?);
        Ok(())
    };
    let pool = running.pool().spawn_handler(spawn).build();
    Ok((pool.map_err(|error| PyOSError::new_err(format!("`threads`: {error}")))?, threads))
}

/// A scorer that passes its questions to the thread that waits.
fn asking<T: Send + 'static>(sender: Sender<Event<T>>) -> Scorer {
    Scorer::new(move |features| {
        let (answer, answered) = channel();
        drop(sender.send(Event::Question { features: features.iter().copied().cloned().collect(), answer }));
        answered.recv().map_err(|_| "the scorer failed".to_owned())
    })
}

/// Fails if Python's side does, which leaves the work running.
fn wait<T: Send>(py: Python, events: &mut Receiver<Event<T>>, function: Option<&Bound<PyAny>>) -> PyResult<Result<T>> {
    loop {
        let events = &mut *events;
        let event = py.detach(move || events.recv_timeout(POLL)).ok();
        match event {
            Some(Event::Done(outcome)) => return Ok(outcome),
            Some(Event::Question { features, answer }) => {
                let score = function.expect("only a function is asked").call1((features,))?;
                let wrong = |_| PyTypeError::new_err(format!("`exec`: the function gave {score:?}, not a number"));
                let _ = answer.send(score.extract().map_err(wrong)?);
            }
            Some(Event::OutOfMemory) => {
                let message = "out of memory; raise `max_memory`, or give fewer `threads`, unless the file is damaged";
                return Err(PyMemoryError::new_err(message));
            }
            None => {}
        }
        py.check_signals()?;
    }
}
