//! The user's own evaluator: one long-lived process that reads subsets and answers scores.

use crate::control::{Control, Halt};
use crate::diagnostic::quoted;
use anyhow::{Context, Result};
use foldhash::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

const LONGEST_ANSWER: u64 = 4096;
const POLL: Duration = Duration::from_millis(20);

struct Process {
    child: Child,
    /// A thread does the talking, so that an evaluator which stops reading or answering cannot block an interrupt.
    questions: Option<Sender<String>>,
    answers: Receiver<String>,
    /// By question.
    known: HashMap<String, f64>,
}

pub struct Evaluator(Mutex<Process>);

impl Evaluator {
    pub fn start(command: &str) -> Result<Self> {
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
        Ok(Self(Mutex::new(Process { child, questions: Some(questions), answers, known: HashMap::default() })))
    }

    pub fn score(&self, features: &[&String], control: &Control) -> Result<f64> {
        let question = format!("{}\n", serde_json::json!({ "features": features }));
        let mut process = self.0.lock().expect("no thread panics while it asks");
        if let Some(&score) = process.known.get(&question) {
            return Ok(score);
        }
        let died = || {
            Halt::Evaluator(
                "the evaluator ended without answering; it must answer each line with a number, and flush".into(),
            )
        };
        process.questions.as_ref().ok_or_else(died)?.send(question.clone()).map_err(|_| died())?;
        let answer = loop {
            let answer = process.answers.recv_timeout(POLL);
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
        let score = answer
            .trim()
            .parse::<f64>()
            .ok()
            .filter(|score| !score.is_nan())
            .map(crate::stats::finite)
            .ok_or_else(nonsense)?;
        process.known.insert(question, score);
        Ok(score)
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
