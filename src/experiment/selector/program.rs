//! An outside program as a selector: JSON lines over its standard input and output.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};

use crate::error::{Error, Result};
use crate::manager::ManagerKind;
use crate::sim::switching::{Decision, Program};

const PROTOCOL_VERSION: u64 = 1;
const LONGEST_ANSWER: u64 = 1 << 20;
/// So much of the end of its standard error is shown.
const COMPLAINT_BYTES: usize = 4000;
/// How long it may take to leave once its input is closed.
const GRACE: Duration = Duration::from_secs(1);
/// So many lines are read once its input is closed, since it might never stop writing.
const MOST_LAST_LINES: usize = 100;
const SURPLUS: &str = "gave more answers than there were decisions";
const ONE_ANSWER: &str = "answer each decision once, but not the first line, with {\"choice\": \"two-level\"} or \
                          {\"choice\": \"shared-state\"}; print all else on standard error";

/// A copy of the program, started when it is first asked.
type ProgramCopy = Arc<Mutex<Option<Process>>>;

/// A process cannot be forked, and one for each look-ahead would be too slow. So all the forks of a run share a second
/// copy of the program, and the run's own copy never hears of them.
pub(super) struct Conversation {
    program: Arc<Program>,
    choices: [ManagerKind; 2],
    own: ProgramCopy,
    of_forks: ProgramCopy,
    is_fork: bool,
}

impl Clone for Conversation {
    fn clone(&self) -> Self {
        let (own, of_forks) = (self.of_forks.clone(), self.of_forks.clone());
        Self { program: self.program.clone(), choices: self.choices, own, of_forks, is_fork: true }
    }
}

impl Conversation {
    pub(super) fn new(program: Arc<Program>, choices: [ManagerKind; 2]) -> Self {
        Self { program, choices, own: ProgramCopy::default(), of_forks: ProgramCopy::default(), is_fork: false }
    }

    pub(super) fn ask(&self, decision: &Decision<'_>) -> Result<ManagerKind> {
        let mut slot = self.own.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut process, greeting) = match slot.take() {
            Some(process) => (process, String::new()),
            None => {
                let (features, choices) = (decision.names, self.choices.map(ManagerKind::name));
                let greeting = json!({ "version": PROTOCOL_VERSION, "features": features, "choices": choices });
                let started = Process::start(&self.program);
                (started.map_err(|cause| self.blame(&format!("cannot be started: {cause}")))?, format!("{greeting}\n"))
            }
        };
        let features: Map<String, Value> =
            decision.features().map(|(name, value)| (name.into(), value.into())).collect();
        let question = json!({ "time_s": decision.time.as_secs_f64(), "features": features });
        let timeout = self.program.timeout;
        let (fault, help) = match process.exchange(format!("{greeting}{question}\n"), timeout.nanos()) {
            Ok(Reply { line: answer, next }) => match self.choice_in(&answer) {
                Some(_) if self.choice_in(&next).is_some() => (SURPLUS.to_owned(), ONE_ANSWER),
                Some(kind) => {
                    *slot = Some(process);
                    return Ok(kind);
                }
                None => (format!("answered `{}`", answer.trim().chars().take(200).collect::<String>()), ONE_ANSWER),
            },
            Err(RecvTimeoutError::Timeout) => (
                format!("gave no answer within its timeout of {timeout} s"),
                "end each answer with a newline and flush it, or raise `timeout`",
            ),
            Err(RecvTimeoutError::Disconnected) => (
                process.stop().map_or("closed its output".to_owned(), |status| format!("exited ({status})")),
                "it must answer every decision until its input ends",
            ),
        };
        let error = self.blame(&format!("{fault} at the decision at {} s", decision.time)).with_help(help);
        Err(match process.last_words().trim_end() {
            "" => error,
            words => error.with_excerpt(format!("its standard error:\n{words}")),
        })
    }

    /// Ends the run's copies of the program. An answer that is left over means that others went to the wrong decisions.
    pub(super) fn finish(&self) -> Result<()> {
        if self.is_fork {
            return Ok(());
        }
        for copy in [&self.own, &self.of_forks] {
            let process = copy.lock().unwrap_or_else(PoisonError::into_inner).take();
            if process.is_some_and(|mut process| self.answered_again(&mut process)) {
                return Err(self.blame(SURPLUS).with_help(ONE_ANSWER));
            }
        }
        Ok(())
    }

    /// Stops it, and looks through the rest of its output.
    fn answered_again(&self, process: &mut Process) -> bool {
        process.last_words();
        let mut rest = std::iter::from_fn(|| process.answers.recv_timeout(GRACE).ok());
        rest.any(|reply| self.choice_in(&reply.line).is_some())
    }

    fn choice_in(&self, answer: &str) -> Option<ManagerKind> {
        let answer: Value = serde_json::from_str(answer).ok()?;
        self.choices.into_iter().find(|kind| answer["choice"] == kind.name())
    }

    fn blame(&self, fault: &str) -> Error {
        Error::input(format!("the selector `{}` {fault}", self.program.command.join(" ")))
    }
}

struct Reply {
    line: String,
    /// The line behind it, as far as that has come already.
    next: String,
}

/// Threads do all its input and output, so that nothing it does can block the run for longer than the timeout.
struct Process {
    child: Child,
    questions: Option<Sender<String>>,
    answers: Receiver<Reply>,
    complaints: Arc<Mutex<Vec<u8>>>,
    listener: thread::JoinHandle<()>,
}

impl Process {
    fn start(program: &Program) -> std::io::Result<Self> {
        let mut command = Command::new(&program.executable);
        command.args(&program.command[1..]).current_dir(&program.folder);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((input, output), errors) = pipes.ok_or(std::io::ErrorKind::BrokenPipe)?;
        let ((questions, asked), (answered, answers)) = (mpsc::channel(), mpsc::channel());
        let complaints = Arc::new(Mutex::default());
        let heard = Arc::clone(&complaints);
        thread::Builder::new().spawn(move || relay(&asked, input, output, &answered))?;
        let listener = thread::Builder::new().spawn(move || keep_tail(errors, &heard))?;
        Ok(Self { child, questions: Some(questions), answers, complaints, listener })
    }

    fn exchange(&self, question: String, timeout_nanos: u64) -> Result<Reply, RecvTimeoutError> {
        self.questions
            .as_ref()
            .and_then(|questions| questions.send(question).ok())
            .ok_or(RecvTimeoutError::Disconnected)?;
        self.answers.recv_timeout(Duration::from_nanos(timeout_nanos))
    }

    /// Closes its input, and gives its status if it then leaves without being killed.
    fn stop(&mut self) -> Option<ExitStatus> {
        self.questions = None;
        wait_until(|| !matches!(self.child.try_wait(), Ok(None)));
        let status = self.child.try_wait().ok().flatten();
        // Either fails only if it is gone already.
        let _ = self.child.kill().and_then(|()| self.child.wait());
        status
    }

    fn last_words(&mut self) -> String {
        self.stop();
        // A child of its own may hold the pipe open for ever.
        wait_until(|| self.listener.is_finished());
        String::from_utf8_lossy(&self.complaints.lock().unwrap_or_else(PoisonError::into_inner)).into_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}

fn wait_until(mut done: impl FnMut() -> bool) {
    let began = Instant::now();
    while !done() && began.elapsed() < GRACE {
        thread::sleep(Duration::from_millis(1));
    }
}

fn relay(questions: &Receiver<String>, mut input: ChildStdin, output: ChildStdout, answers: &Sender<Reply>) {
    let mut output = BufReader::new(output);
    let mut pass_on_a_line = || {
        let mut line = Vec::new();
        let read = output.by_ref().take(LONGEST_ANSWER).read_until(b'\n', &mut line);
        let next = output.buffer().split(|byte| *byte == b'\n').next().unwrap_or_default();
        let [line, next] = [&line, next].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        matches!(read, Ok(1..)) && answers.send(Reply { line, next }).is_ok()
    };
    for question in questions {
        // If it has stopped reading, what it wrote last or the end of its output says more than the broken pipe.
        let _ = input.write_all(question.as_bytes());
        if !pass_on_a_line() {
            return;
        }
    }
    drop(input);
    for _ in 0..MOST_LAST_LINES {
        if !pass_on_a_line() {
            return;
        }
    }
}

/// Passes its standard error on to ours, and keeps the end for an error's message.
fn keep_tail(mut errors: ChildStderr, tail: &Mutex<Vec<u8>>) {
    let mut buffer = [0; 4096];
    while let Ok(count @ 1..) = errors.read(&mut buffer) {
        let _ = std::io::stderr().write_all(&buffer[..count]);
        let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
        tail.extend_from_slice(&buffer[..count]);
        let excess = tail.len().saturating_sub(COMPLAINT_BYTES);
        tail.drain(..excess);
    }
}
