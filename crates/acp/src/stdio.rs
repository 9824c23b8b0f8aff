//! Lines on standard input and output. Both block, so neither is touched on the async thread.

use std::{
    io::{self, BufRead, Read},
    thread,
};

use agent_client_protocol::{Agent, ConnectTo, Lines};
use futures_util::{sink, stream};
use lair_terminal as terminal;
use tokio::sync::mpsc;

/// Room for a prompt with several pictures.
const MAX_LINE_BYTES: u64 = 64 << 20;

pub fn transport() -> impl ConnectTo<Agent> {
    let (lines, mut read) = mpsc::channel(1);
    thread::spawn(move || {
        let mut stdin = io::stdin().lock();
        while let Some(line) = read_line(&mut stdin).transpose() {
            let is_last = line.is_err();
            if lines.blocking_send(line).is_err() || is_last {
                break;
            }
        }
    });
    let output = sink::unfold((), |(), line: String| async {
        let written = tokio::task::spawn_blocking(move || terminal::write_out(&(line + "\n"))).await?;
        written.map_err(|failure| io::Error::other(failure.to_string()))
    });
    Lines::new(Box::pin(output), stream::poll_fn(move |context| read.poll_recv(context)))
}

/// Reads the next line that is not blank. A line that is too long or not UTF-8 does not end the connection.
fn read_line(input: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut bytes = Vec::new();
    while bytes.trim_ascii().is_empty() {
        bytes.clear();
        if input.take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)? == 0 {
            return Ok(None);
        }
    }
    if bytes.len() as u64 == MAX_LINE_BYTES && !bytes.ends_with(b"\n") {
        terminal::warn("a message from the editor is over 64 MiB, and was not read");
        input.skip_until(b'\n')?;
        // The start of the line is not valid JSON, so the editor is answered with a parse error.
        bytes.truncate(100);
    }
    Ok(Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim_end().to_owned()))
}
