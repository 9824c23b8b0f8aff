//! Under WSL, the browser pastes from Windows' clipboard, which only a Windows program can reach.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// No other folder of the `PATH` is searched, since a command may have put a program of that name there.
const FOLDER: &str = "System32/WindowsPowerShell/v1.0";
const USUAL_WINDOWS: &str = "/mnt/c/Windows";

/// Text travels as bytes, because the console's own encoding is seldom UTF-8.
const COPY: &str =
    "Set-Clipboard -Value ([IO.StreamReader]::new([Console]::OpenStandardInput()).ReadToEnd())";
const PASTE: &str = "$out = [IO.StreamWriter]::new([Console]::OpenStandardOutput()); \
                     $out.Write((Get-Clipboard -Raw)); $out.Flush()";

pub struct WindowsClipboard {
    powershell: PathBuf,
}

impl WindowsClipboard {
    /// `path` is the user's `PATH`.
    pub fn find(path: &OsStr) -> Option<Self> {
        let folders = std::env::split_paths(path).filter(|it| it.is_absolute() && it.ends_with(FOLDER));
        let folders = folders.chain([[USUAL_WINDOWS, FOLDER].iter().collect()]);
        folders
            .map(|it| it.join("powershell.exe"))
            .find(|it| it.is_file())
            .map(|powershell| Self { powershell })
    }

    pub fn set_text(&self, text: &str) -> io::Result<()> {
        self.run(COPY, text).map(drop)
    }

    pub fn text(&self) -> io::Result<String> {
        String::from_utf8(self.run(PASTE, "")?).map_err(io::Error::other)
    }

    fn run(&self, script: &str, input: &str) -> io::Result<Vec<u8>> {
        let mut command = Command::new(&self.powershell);
        command.args(["-NoProfile", "-NonInteractive", "-Command", script]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let written = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes())).transpose();
        let output = child.wait_with_output()?;
        written?;
        if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(io::Error::other(output.status.to_string()))
        }
    }
}
