//! The user's own evaluator: a function, or one long-lived process that reads subsets and answers scores.

use crate::control::{Control, Halt};
use crate::diagnostic::{quoted, some_of};
use anyhow::{Context, Result};
use foldhash::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

const LONGEST_ANSWER: u64 = 4096;
const POLL: Duration = Duration::from_millis(20);

type Ask = Box<dyn FnMut(&[&String], &Control) -> Result<f64> + Send>;

struct Answers {
    ask: Ask,
    known: HashMap<Vec<String>, f64>,
}

/// Asks one question at a time, and none twice.
pub struct Evaluator(Mutex<Answers>);

impl Evaluator {
    fn new(ask: Ask) -> Self {
        Self(Mutex::new(Answers { ask, known: HashMap::default() }))
    }

    pub fn start(command: &str) -> Result<Self> {
        let process = Process::start(command)?;
        Ok(Self::new(Box::new(move |features, control| process.ask(features, control))))
    }

    pub fn score(&self, features: &[&String], control: &Control) -> Result<f64> {
        let subset: Vec<String> = features.iter().copied().cloned().collect();
        let mut answers = self.0.lock().expect("no thread panics while it asks");
        if let Some(&score) = answers.known.get(&subset) {
            return Ok(score);
        }
        let score = crate::stats::finite((answers.ask)(features, control)?);
        answers.known.insert(subset, score);
        Ok(score)
    }
}

/// A function that scores a subset, given the names of its columns. It is asked about each subset once.
#[derive(Clone)]
pub struct Scorer(Arc<Evaluator>);

impl Scorer {
    /// Higher scores are better. An error or a NaN ends the run with the best so far.
    pub fn new(mut score: impl FnMut(&[&String]) -> Result<f64, String> + Send + 'static) -> Self {
        let ask = move |features: &[&String], control: &Control| {
            control.check()?;
            let score = score(features).map_err(Halt::Evaluator)?;
            if score.is_nan() {
                return Err(Halt::Evaluator(format!("the score of {} is NaN", some_of(features))).into());
            }
            Ok(score)
        };
        Self(Arc::new(Evaluator::new(Box::new(ask))))
    }

    pub(crate) fn evaluator(&self) -> Arc<Evaluator> {
        Arc::clone(&self.0)
    }
}

impl std::fmt::Debug for Scorer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Scorer")
    }
}

struct Process {
    child: Child,
    /// A thread does the talking, so that an evaluator which stops reading or answering cannot block an interrupt.
    questions: Option<Sender<String>>,
    answers: Receiver<String>,
}

impl Process {
    fn start(command: &str) -> Result<Self> {
        let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("/bin/sh", "-c") };
        let mut child = Command::new(shell)
            .args([flag, command])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("--exec: the shell did not start")?;
        let (mut input, mut output) =
            (child.stdin.take().expect("piped"), BufReader::new(child.stdout.take().expect("piped")));
        let ((questions, asked), (answered, answers)) = (mpsc::channel::<String>(), mpsc::channel());
        std::thread::spawn(move || {
            for question in asked {
                let mut answer = Vec::new();
                let exchange = input
                    .write_all(question.as_bytes())
                    .and_then(|()| output.by_ref().take(LONGEST_ANSWER).read_until(b'\n', &mut answer));
                if !matches!(exchange, Ok(1..)) || answered.send(String::from_utf8_lossy(&answer).into_owned()).is_err()
                {
                    return;
                }
            }
        });
        Ok(Self { child, questions: Some(questions), answers })
    }

    fn ask(&self, features: &[&String], control: &Control) -> Result<f64> {
        let question = format!("{}\n", serde_json::json!({ "features": features }));
        let died = || {
            Halt::Evaluator(
                "the evaluator ended without answering; it must answer each line with a number, and flush".into(),
            )
        };
        self.questions.as_ref().ok_or_else(died)?.send(question).map_err(|_| died())?;
        let answer = loop {
            let answer = self.answers.recv_timeout(POLL);
            control.check()?;
            match answer {
                Ok(answer) => break answer,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(died().into()),
            }
        };
        let nonsense = || {
            Halt::Evaluator(format!(
                "the evaluator answered {} instead of a number; it must print anything else to stderr",
                quoted(answer.trim())
            ))
        };
        Ok(answer.trim().parse::<f64>().ok().filter(|score| !score.is_nan()).ok_or_else(nonsense)?)
    }
}

impl Drop for Process {
    /// Closes its input, and gives it a moment to end by itself.
    fn drop(&mut self) {
        self.questions = None;
        for _ in 0..20 {
            if !matches!(self.child.try_wait(), Ok(None)) {
                return;
            }
            std::thread::sleep(POLL);
        }
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
