//! An engine can have the image and still start no container, for example where it may not use control groups.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

use crate::{Command, Error, Sandbox};

/// Rootless Podman copies the whole image before its first container, which takes minutes for a large one.
const PATIENCE: Duration = Duration::from_secs(600);

impl Sandbox {
    /// Runs one command as the model's would run, if commands run in containers.
    pub(crate) async fn try_container(&self) -> Result<(), Error> {
        let Some(engine) = self.launcher.engine().await? else { return Ok(()) };
        let trial = async || {
            let command = Command::shell("true").timeout(PATIENCE);
            let finished = self.run(command, |_, _| (), &CancellationToken::new()).await?;
            if finished.success() {
                return Ok(());
            }
            Err(Error::Container(format!("a trial failed ({engine}): {}", finished.to_string().trim())))
        };
        self.container_works.get_or_try_init(trial).await.copied()
    }
}
