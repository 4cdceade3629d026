//! What surrounds a command's work: threads, limits, signals, the progress bar and stderr.

use super::{allocator, options};
use crate::control::{Control, Progress};
use crate::diagnostic::Warning;
use crate::option::{FLAG, Form, Scope, Value, count, declare, text};
use crate::render;
use anyhow::Result;
use bytesize::ByteSize;
use clap::ArgMatches;
use indexmap::IndexMap;
use indicatif::{HumanDuration, ProgressBar, ProgressState, ProgressStyle};
use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

/// As much as a main thread usually has.
pub const STACK_BYTES: usize = 8 << 20;
/// How long interrupted work has to stop by itself.
pub const GRACE: Duration = Duration::from_millis(950);

static SIGNAL: AtomicU8 = AtomicU8::new(0);

pub fn was_signalled() -> bool {
    SIGNAL.load(Ordering::Relaxed) != 0
}

/// If a signal came, dies by it. A shell goes on with its script after a command that merely exits with 130.
pub fn die_if_signalled() {
    if was_signalled() {
        let _ = signal_hook::low_level::emulate_default_handler(SIGNAL.load(Ordering::Relaxed).into());
    }
}

/// One line on stderr, which a terminal breaks between words. Users' text is made harmless here, and a closed
/// stderr is no reason to stop.
pub fn say(label: &str, message: &str) {
    let line = format!("fsel: {label}{}", render::plain(message));
    let width = console::Term::stderr().size_checked().map(|(_, columns)| usize::from(columns).saturating_sub(2));
    // Wrapping would clip a word that is too long, such as a path.
    let width = width.filter(|&width| line.split(' ').all(|word| console::measure_text_width(word) <= width));
    let _ =
        writeln!(std::io::stderr(), "{}", width.map(|width| render::wrap(&line, width).join("\n  ")).unwrap_or(line));
}

declare! {
    pub struct Running {}

    "Output", Scope::Every => {
        /// Print only errors on stderr
        quiet: bool = Form { short: Some('q'), ..FLAG };
    }
    "Running", Scope::Every => {
        /// Threads to use; the result does not depend on it [default: all cores]
        threads: Option<usize> = count(1, 1024);
        /// Refuse work that needs more, such as 4G [default: half of the machine's or its cgroup's]
        max_memory: Option<ByteSize> = text("SIZE");
    }
    "Running", Scope::Search => {
        /// Stop with the best so far after this long, such as 90s or 10m
        time_limit: Option<Duration> = text("TIME");
    }
}

impl Running {
    /// The limits that these options set. The time limit runs from now.
    pub fn control(&self) -> Control {
        static DEFAULT_MEMORY: LazyLock<Option<u64>> = LazyLock::new(half_of_memory);
        Control {
            deadline: self.time_limit.map(|limit| Instant::now() + limit),
            max_memory: self.max_memory.map(|size| size.0).or_else(|| *DEFAULT_MEMORY),
            ..Control::default()
        }
    }

    pub fn pool(&self) -> rayon::ThreadPoolBuilder {
        rayon::ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0)).stack_size(STACK_BYTES)
    }

    /// For a command that has no best so far to stop with.
    pub fn untimed() -> Vec<clap::Arg> {
        options::args::<Self>(|option| option.scope == Scope::Every)
    }
}

impl Value for ByteSize {
    const HINT: &str = "give a size such as 500M or 4G";

    fn parse(text: &str) -> Result<Option<Self>> {
        Ok(text.parse().ok())
    }
}

impl Value for Duration {
    const HINT: &str = "give a time such as 90s, 10m or 2h";

    fn parse(text: &str) -> Result<Option<Self>> {
        let seconds = text.parse().ok().and_then(|seconds| Self::try_from_secs_f64(seconds).ok());
        Ok(seconds.or_else(|| humantime::parse_duration(text).ok()).filter(|time| time.as_secs() < 1_000_000_000))
    }
}

/// Times each stage, and on a terminal shows it.
struct Stages {
    starts: Mutex<Vec<(&'static str, Instant)>>,
    bar: Option<ProgressBar>,
}

impl Progress for Stages {
    fn begin(&self, stage: &'static str, total: u64) {
        self.starts.lock().expect("no thread panics while it notes a time").push((stage, Instant::now()));
        if let Some(bar) = &self.bar {
            let template = if total == 0 {
                "{spinner} {msg} {elapsed}"
            } else {
                "{spinner} {msg} {wide_bar} {percent:>3}% {left}"
            };
            // Until some work is done there is nothing to estimate from.
            let left = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
                let left =
                    if state.pos() > 0 { format!("{:#} left", HumanDuration(state.eta())) } else { String::new() };
                let _ = write!(out, "{left:>8}");
            };
            bar.set_style(ProgressStyle::with_template(template).expect("a valid template").with_key("left", left));
            bar.reset();
            bar.set_length(total);
            bar.set_message(stage);
        }
    }

    fn advance(&self, amount: u64) {
        self.bar.iter().for_each(|bar| bar.inc(amount));
    }
}

pub struct Session {
    pub control: Control,
    quiet: bool,
    stages: Arc<Stages>,
}

fn half_of_memory() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let pid = sysinfo::get_current_pid().ok()?;
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, ProcessRefreshKind::nothing());
    // A container's limit is on the root cgroup, and that of systemd or Slurm on the process's own.
    let cgroups = [system.cgroup_limits(), system.process(pid).and_then(|process| process.cgroup_limits())];
    let total = cgroups.iter().flatten().map(|limits| limits.total_memory).fold(system.total_memory(), u64::min);
    (total > 0).then_some(total / 2)
}

/// The first SIGINT or SIGTERM asks the work to stop. Work that cannot, such as a read from a silent pipe, is ended.
#[cfg(unix)]
fn watch_signals(cancel: Arc<AtomicBool>) -> Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            SIGNAL.store(signal as u8, Ordering::Relaxed);
            cancel.store(true, Ordering::Relaxed);
            std::thread::sleep(GRACE);
            die_if_signalled();
        }
    });
    Ok(())
}

impl Session {
    pub fn start(matches: &ArgMatches) -> Result<Self> {
        let running: Running = options::read(matches)?;
        let (control, quiet) = (running.control(), running.quiet);
        if let Some(threads) = running.threads {
            // SAFETY: no other thread has started yet.
            unsafe { std::env::set_var("POLARS_MAX_THREADS", threads.to_string()) };
        }
        #[cfg(unix)]
        watch_signals(Arc::clone(&control.cancel))?;
        running.pool().use_current_thread().build_global()?;
        control.max_memory.into_iter().for_each(allocator::limit);
        let bar = (!quiet && std::io::stderr().is_terminal()).then(ProgressBar::new_spinner);
        bar.iter().for_each(|bar| bar.enable_steady_tick(Duration::from_millis(120)));
        let stages = Arc::new(Stages { starts: Mutex::default(), bar });
        Ok(Self { control: Control { progress: Some(stages.clone()), ..control }, quiet, stages })
    }

    /// Before anything is written to a terminal that the bar may share.
    pub fn clear_bar(&self) {
        self.stages.bar.iter().for_each(ProgressBar::finish_and_clear);
    }

    /// Seconds by stage so far, and in all.
    pub fn timings(&self) -> IndexMap<String, f64> {
        let (starts, now) =
            (self.stages.starts.lock().expect("no thread panics while it notes a time"), Instant::now());
        let mut timings = IndexMap::new();
        for (at, (stage, start)) in starts.iter().enumerate() {
            *timings.entry((*stage).to_owned()).or_default() +=
                (starts.get(at + 1).map_or(now, |next| next.1) - *start).as_secs_f64();
        }
        timings.insert("total".to_owned(), timings.values().sum());
        timings
    }

    pub fn note(&self, message: &str) {
        self.clear_bar();
        if !self.quiet {
            say("", message);
        }
    }

    pub fn warn(&self, warnings: &[Warning]) {
        warnings.iter().for_each(|warning| self.note(&format!("warning: {}", warning.message)));
    }

    /// On a terminal, shows what `draw` makes of its width and of whether colour is welcome. Says whether it did.
    pub fn show(&self, draw: impl FnOnce(usize, bool) -> String) -> bool {
        self.clear_bar();
        if self.stages.bar.is_some() {
            let colour =
                console::colors_enabled_stderr() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
            let _ = write!(std::io::stderr(), "{}", draw(console::Term::stderr().size().1.into(), colour));
        }
        self.stages.bar.is_some()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.clear_bar();
    }
}
