//! The parent's end of a worker. A crash or a hang there costs one answer, not the run.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use clap::ValueEnum;
use serde::de::DeserializeOwned;

use super::contender::Contender;
use super::worker::{REPLY_MARK, Request};
use crate::device::FIRST_ENVIRONMENT;
use crate::report::{Failure, Status};

/// What all workers of a run are started with.
#[derive(Clone, Debug)]
pub struct Launcher {
    pub device: usize,
    pub peers: Option<PathBuf>,
    pub baseline: Option<PathBuf>,
    /// For each request.
    pub timeout: Duration,
}

/// Variables to set, or with `None` to remove.
pub type Environment = Vec<(&'static str, Option<OsString>)>;

pub struct Worker {
    pub host: Contender,
    /// The library and its version, once the worker has started.
    pub title: String,
    command: Command,
    timeout: Duration,
    process: Option<Process>,
    /// Why it cannot start, once that is known.
    missing: Option<Failure>,
}

struct Process {
    child: Child,
    replies: Receiver<String>,
    /// What a peer printed to its standard error.
    complaints: File,
}

impl Launcher {
    /// The process starts at the first request, and again after a crash.
    pub fn worker(&self, host: Contender, environment: Environment) -> io::Result<Worker> {
        let name = host.to_possible_value().expect("no contender is skipped");
        let mut command = Command::new(std::env::current_exe()?);
        command.env_clear().envs(FIRST_ENVIRONMENT.iter().cloned());
        command.args(["worker", name.get_name(), "--device", &self.device.to_string()]);
        if let Some(peers) = &self.peers {
            command.arg("--peers").arg(std::path::absolute(peers)?);
        }
        if let Some(baseline) = &self.baseline {
            command.arg("--baseline").arg(std::path::absolute(baseline)?);
        }
        if host == Contender::Portable {
            command.env("CLFFT_NO_EXTRAS", "1");
        }
        for (name, value) in environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let timeout = self.timeout;
        Ok(Worker { host, title: String::new(), command, timeout, process: None, missing: None })
    }
}

impl Worker {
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

    pub fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T, Failure> {
        self.start()?;
        let line = serde_json::to_string(request).expect("a request is plain data");
        let input = self.process.as_mut().and_then(|process| process.child.stdin.as_mut());
        // If the worker has died, waiting for its reply finds out how.
        let _ = writeln!(input.expect("a started worker has its pipe"), "{line}");
        self.receive()
    }

    pub fn release_buffers(&mut self) {
        if self.process.is_some() {
            // A worker that dies of this has released them too.
            let _ = self.ask::<()>(&Request::Release);
        }
    }

    fn spawn(&mut self) -> io::Result<()> {
        let complaints = tempfile::tempfile()?;
        let is_ours = matches!(self.host, Contender::Ours | Contender::Portable);
        self.command.stderr(if is_ours {
            Stdio::inherit()
        } else {
            complaints.try_clone()?.into()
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

/// Applies `work` to all `items` at once, a thread for each.
pub fn side_by_side<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = items.into_iter().map(|item| scope.spawn(|| work(item))).collect();
        let join = |thread: std::thread::ScopedJoinHandle<'_, R>| thread.join();
        threads
            .into_iter()
            .map(|t| join(t).unwrap_or_else(|p| std::panic::resume_unwind(p)))
            .collect()
    })
}
