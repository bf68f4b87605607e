//! Spreads jobs over copies of this process. Drivers compile one kernel at a time in a process,
//! the library reads its limits from the environment, and a bad kernel takes its process with it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;
use std::{env, io, thread};

use crate::options::{IMPOSTOR, NO_SCRATCH, Profile, variable};

const WORKER: &str = "PLANS_WORKER";
/// Sets a reply apart from what the test harness and the driver print.
const MARK: &str = "\u{1}";
const NEWLINE: &str = "\u{2}";

pub fn is_worker() -> bool {
    env::var_os(WORKER).is_some()
}

/// A worker's whole life.
pub fn serve(mut handle: impl FnMut(&str) -> String) {
    for request in io::stdin().lines() {
        println!("{MARK}{}", handle(&request.unwrap()).replace('\n', NEWLINE));
    }
}

pub fn arguments(test: &str) -> [&str; 4] {
    ["--exact", test, "--include-ignored", "--nocapture"]
}

/// Under an emulator a program cannot start itself, so `PLANS_RUNNER` names the one that can.
fn this_program() -> Command {
    let mut words =
        env::var_os("PLANS_RUNNER").into_iter().chain([env::current_exe().unwrap().into()]);
    let mut command = Command::new(words.next().unwrap());
    command.args(words);
    command
}

struct Worker {
    profile: Profile,
    child: Child,
    replies: Receiver<String>,
}

impl Worker {
    fn start(test: &str, profile: &Profile) -> Self {
        let mut child = this_program()
            .args(arguments(test))
            .env(WORKER, "1")
            .env_remove(NO_SCRATCH)
            .env_remove(IMPOSTOR)
            .envs(profile.variables())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let (sender, replies) = channel();
        thread::spawn(move || {
            let reply = |line: String| Some(line.split_once(MARK)?.1.replace(NEWLINE, "\n"));
            lines.map_while(Result::ok).filter_map(reply).try_for_each(|reply| sender.send(reply))
        });
        Self { profile: profile.clone(), child, replies }
    }

    fn ask(&mut self, request: &str) -> Result<String, String> {
        // If the worker is gone, the missing reply says so.
        let _ = writeln!(self.child.stdin.as_ref().unwrap(), "{request}");
        let patience = Duration::from_secs(variable("PLANS_TIMEOUT").unwrap_or(600));
        self.replies.recv_timeout(patience).map_err(|error| match error {
            RecvTimeoutError::Timeout => {
                self.child.kill().unwrap();
                format!("no result after {patience:?}")
            }
            RecvTimeoutError::Disconnected => {
                format!("the process died ({})", self.child.wait().unwrap())
            }
        })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.child.wait();
    }
}

/// Calls `done` with each job's position and its reply, or with why there was none.
pub fn distribute(
    test: &str,
    jobs: &[(&Profile, String)],
    done: impl FnMut(usize, Result<String, String>) + Send,
) {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let (queue, done) = (Mutex::new(jobs.iter().enumerate()), Mutex::new(done));
    let next = || queue.lock().unwrap().next();
    let work = || {
        let mut idle: Option<Worker> = None;
        while let Some((position, (profile, request))) = next() {
            let fitting = idle.take().filter(|worker| worker.profile == **profile);
            let mut worker = fitting.unwrap_or_else(|| Worker::start(test, profile));
            let reply = worker.ask(request);
            idle = reply.is_ok().then_some(worker);
            done.lock().unwrap()(position, reply);
        }
    };
    thread::scope(|scope| {
        for _ in 0..variable("PLANS_JOBS").unwrap_or(cores) {
            scope.spawn(work);
        }
    });
}
