//! A Temporal development server on loopback.

use std::{
    net::TcpListener,
    path::PathBuf,
    process::{Child, Stdio},
};

use serde_json::Value;

use crate::{Scratch, wait_for};

/// It keeps everything in memory, and is killed when dropped.
pub struct Temporal {
    pub address: String,
    server: Child,
}

impl Temporal {
    /// It has this one beside `default`.
    pub const NAMESPACE: &str = "builds";

    pub fn start(scratch: &Scratch) -> Self {
        let free =
            TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr()).expect("a free port");
        let mut command = scratch.command(program());
        command.args([
            "server",
            "start-dev",
            "--headless",
            "--ip",
            "127.0.0.1",
            "--namespace",
            Self::NAMESPACE,
        ]);
        command.args(["--port", &free.port().to_string()]).stdout(Stdio::null()).stderr(Stdio::null());
        let temporal = Self { address: free.to_string(), server: command.spawn().expect("temporal starts") };
        wait_for("Temporal", || temporal.ask(scratch, &["workflow", "list"]).is_some());
        temporal
    }

    /// The history of every workflow, with its payloads as text.
    pub fn payloads(&self, scratch: &Scratch) -> String {
        let listed = self.ask(scratch, &["workflow", "list", "--output", "jsonl"]).expect("the workflows");
        let show = |line: &str| {
            let workflow: Value = serde_json::from_str(line).expect("a workflow");
            let [id, run] =
                ["workflowId", "runId"].map(|field| workflow["execution"][field].as_str().expect("an id"));
            self.ask(scratch, &["workflow", "show", "--detailed", "-w", id, "-r", run]).expect("a history")
        };
        listed.lines().map(show).collect()
    }

    fn ask(&self, scratch: &Scratch, arguments: &[&str]) -> Option<String> {
        let output =
            scratch.command(program()).args(arguments).args(["--address", &self.address]).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

impl Drop for Temporal {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

/// A scratch environment has only the system's `PATH`.
fn program() -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut found = std::env::split_paths(&path).map(|folder| folder.join("temporal"));
    found.find(|program| program.is_file()).expect("`temporal` is on the PATH")
}
