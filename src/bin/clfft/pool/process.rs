//! The parent's end of a worker.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::protocol::REPLY_MARK;
use crate::record::{Failure, Status};

/// The process starts at the first request, and again after a crash.
pub struct Worker {
    pub command: Command,
    /// The library and its version, once the worker has started.
    pub title: String,
    timeout: Duration,
    /// Whether what it prints is kept for the note of a crash, and not shown.
    silenced: bool,
    process: Option<Process>,
    /// Why it cannot start, once that is known.
    missing: Option<Failure>,
}

struct Process {
    child: Child,
    replies: Receiver<String>,
    /// What a silenced worker printed to its standard error.
    complaints: File,
}

impl Worker {
    pub(super) fn new(command: Command, timeout: Duration) -> Self {
        let title = String::new();
        Self { command, title, timeout, silenced: false, process: None, missing: None }
    }

    pub fn silenced(self) -> Self {
        Self { silenced: true, ..self }
    }

    pub fn is_running(&self) -> bool {
        self.process.is_some()
    }

    pub fn start(&mut self) -> Result<(), Failure> {
        if self.process.is_none() && self.missing.is_none() {
            let spawned = self.spawn().map_err(|error| Failure::new(Status::Missing, error));
            match spawned.and_then(|()| self.receive()) {
                Ok(title) => self.title = title,
                Err(failure) => {
                    self.missing = Some(Failure { status: Status::Missing, ..failure });
                    self.process = None;
                }
            }
        }
        self.missing.clone().map_or(Ok(()), Err)
    }

    pub fn ask<T: DeserializeOwned>(&mut self, request: &impl Serialize) -> Result<T, Failure> {
        self.start()?;
        let line = serde_json::to_string(request).expect("a request is plain data");
        let input = self.process.as_mut().and_then(|process| process.child.stdin.as_mut());
        // If the worker has died, waiting for its reply finds out how.
        let _ = writeln!(input.expect("a started worker has its pipe"), "{line}");
        self.receive()
    }

    fn spawn(&mut self) -> io::Result<()> {
        let complaints = tempfile::tempfile()?;
        self.command.stderr(if self.silenced {
            complaints.try_clone()?.into()
        } else {
            Stdio::inherit()
        });
        let mut child = self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(child.stdout.take().expect("it is piped"));
        let (sender, replies) = channel();
        std::thread::spawn(move || {
            let lines = output.split(b'\n').map_while(Result::ok);
            let reply =
                |line: Vec<u8>| Some(str::from_utf8(&line).ok()?.strip_prefix(REPLY_MARK)?.into());
            lines.filter_map(reply).try_for_each(|reply| sender.send(reply))
        });
        self.process = Some(Process { child, replies, complaints });
        Ok(())
    }

    fn receive<T: DeserializeOwned>(&mut self) -> Result<T, Failure> {
        let mut process = self.process.take().expect("the worker was started");
        let line = process.replies.recv_timeout(self.timeout).map_err(|error| match error {
            RecvTimeoutError::Disconnected => Failure::new(Status::Crashed, process.last_words()),
            RecvTimeoutError::Timeout => Failure::new(
                Status::Hung,
                format!("no answer in {} s; --timeout allows longer", self.timeout.as_secs()),
            ),
        })?;
        let reply: Result<T, String> =
            serde_json::from_str(&line).map_err(|error| Failure::new(Status::Crashed, error))?;
        self.process = Some(process);
        reply.map_err(|why| Failure::new(Status::Refused, why))
    }
}

impl Process {
    fn last_words(&mut self) -> String {
        let ending =
            self.child.wait().map_or_else(|error| error.to_string(), |end| end.to_string());
        let mut printed = Vec::new();
        // They only add detail to the ending.
        let _ = self.complaints.rewind().and_then(|()| self.complaints.read_to_end(&mut printed));
        match String::from_utf8_lossy(&printed).trim_end().lines().next_back() {
            Some(line) => format!("{ending}, after {:?}", line.trim()),
            None => ending,
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It holds nothing worth saving, and it may be hung. Both fail only if it is gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
