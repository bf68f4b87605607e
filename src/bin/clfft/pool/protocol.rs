//! The worker's end of its pipes. Requests and replies are lines of JSON, and each reply is a
//! `Result<T, String>`. The first comes unasked, and is the title of the worker's library.

use std::io::{self, BufRead, Write};

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Starts each line that holds a reply, since peers print to the same stream.
pub(super) const REPLY_MARK: &str = "@clfft-reply ";

/// Answers requests until the input ends.
pub fn serve<R: DeserializeOwned>(
    title: &str,
    mut answer: impl FnMut(R) -> Result<Value>,
) -> Result<()> {
    reply(Ok(title))?;
    io::stdin().lock().lines().try_for_each(|line| reply(answer(serde_json::from_str(&line?)?)))
}

/// Says why this worker cannot serve.
pub fn decline(error: anyhow::Error) -> Result<()> {
    reply::<()>(Err(error))
}

fn reply<T: Serialize>(answer: Result<T>) -> Result<()> {
    let answer = serde_json::to_string(&answer.map_err(|error| format!("{error:#}")))?;
    Ok(writeln!(io::stdout(), "\n{REPLY_MARK}{answer}")?)
}
