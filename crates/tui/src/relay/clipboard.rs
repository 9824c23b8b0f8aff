//! The user's clipboard: the system's, or else the terminal's, which also works over SSH.

use base64::{Engine, prelude::BASE64_STANDARD};

pub struct Clipboard {
    /// On X11, copied text stays available only as long as this value lives.
    system: Option<arboard::Clipboard>,
}

impl Clipboard {
    pub fn find() -> Self {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        // Over SSH, the system's clipboard is not the one that the user's browser pastes from.
        let is_remote = is_set("SSH_CONNECTION") || is_set("SSH_TTY");
        let has_desktop = cfg!(target_os = "macos") || is_set("DISPLAY");
        Self { system: (has_desktop && !is_remote).then(|| arboard::Clipboard::new().ok()).flatten() }
    }

    pub fn can_be_read(&self) -> bool {
        self.system.is_some()
    }

    /// If the system cannot take `text`, returns the OSC 52 sequence that asks the terminal to.
    pub fn copy(&mut self, text: &str) -> Option<String> {
        let is_copied = self.system.as_mut().is_some_and(|system| system.set_text(text).is_ok());
        (!is_copied).then(|| format!("\x1b]52;c;{}\x07", BASE64_STANDARD.encode(text)))
    }

    pub fn text(&mut self) -> Result<String, &'static str> {
        let system = self.system.as_mut().ok_or("lair cannot read the clipboard here")?;
        system.get_text().map_err(|_| "The clipboard holds no text")
    }
}
