//! The user's clipboard: the system's, or else the terminal's, which also works over SSH.

use base64::{Engine, prelude::BASE64_STANDARD};
use lair_sandbox::WindowsClipboard;

pub struct Clipboard {
    system: Option<System>,
}

enum System {
    /// On X11, copied text stays available only as long as this value lives.
    Desktop(arboard::Clipboard),
    Windows(WindowsClipboard),
}

impl Clipboard {
    pub fn find() -> Self {
        let var = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        // Over SSH, the system's clipboard is not the one that the user's browser pastes from.
        if var("SSH_CONNECTION").or(var("SSH_TTY")).is_some() {
            return Self { system: None };
        }
        let windows = var("WSL_DISTRO_NAME").and(var("PATH")).and_then(|path| WindowsClipboard::find(&path));
        let has_desktop = cfg!(target_os = "macos") || var("DISPLAY").is_some();
        let desktop = || has_desktop.then(arboard::Clipboard::new)?.ok().map(System::Desktop);
        Self { system: windows.map(System::Windows).or_else(desktop) }
    }

    pub fn can_be_read(&self) -> bool {
        self.system.is_some()
    }

    /// If the system cannot take `text`, returns the OSC 52 sequence that asks the terminal to.
    pub fn copy(&mut self, text: &str) -> Option<String> {
        let is_copied = self.system.as_mut().is_some_and(|system| match system {
            System::Desktop(clipboard) => clipboard.set_text(text).is_ok(),
            System::Windows(clipboard) => clipboard.set_text(text).is_ok(),
        });
        (!is_copied).then(|| format!("\x1b]52;c;{}\x07", BASE64_STANDARD.encode(text)))
    }

    pub fn text(&mut self) -> Result<String, &'static str> {
        let text = match self.system.as_mut().ok_or("lair cannot read the clipboard here")? {
            System::Desktop(clipboard) => clipboard.get_text().ok(),
            System::Windows(clipboard) => clipboard.text().ok(),
        };
        text.filter(|text| !text.is_empty()).ok_or("The clipboard holds no text")
    }
}
