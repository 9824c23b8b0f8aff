//! Stopping a command's work on Ctrl-C or a request to terminate, so that the work can still tidy up.

use std::io;

use lair_terminal::Signals;
use tokio_util::sync::CancellationToken;

/// A token that the next signal cancels.
pub fn stop_on_signal() -> io::Result<CancellationToken> {
    let (mut signals, stop) = (Signals::new()?, CancellationToken::new());
    let signalled = stop.clone();
    tokio::spawn(async move {
        signals.next().await;
        signalled.cancel();
    });
    Ok(stop)
}

/// The first signal cancels `stop`. The second drops `work`, and gives `None`.
pub async fn until_second_signal<T>(
    stop: &CancellationToken,
    work: impl Future<Output = T>,
) -> io::Result<Option<T>> {
    let (mut signals, mut work) = (Signals::new()?, std::pin::pin!(work));
    loop {
        tokio::select! {
            done = &mut work => return Ok(Some(done)),
            () = signals.next() => if stop.is_cancelled() { return Ok(None) } else { stop.cancel() },
        }
    }
}
