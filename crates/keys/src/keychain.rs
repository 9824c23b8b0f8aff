//! The operating system's keychain: the Secret Service on Linux, Keychain Services on macOS.

use std::sync::mpsc;
use std::time::Duration;

use keyring::Entry;
use lair_host::{Error, Host};
use secrecy::{ExposeSecret, SecretString};

const SERVICE: &str = "lair";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Long enough to type a password. Over SSH, the dialog may be on a screen that nobody sees.
const UNLOCK_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Debug)]
pub(super) struct Keychain {
    has_session: bool,
}

impl Keychain {
    pub fn new(host: &Host) -> Self {
        let has_bus = host.var("DBUS_SESSION_BUS_ADDRESS").or(host.var("XDG_RUNTIME_DIR")).is_some();
        Self { has_session: has_bus || cfg!(target_os = "macos") }
    }

    pub fn check(&self) -> Result<(), Error> {
        if !self.has_session {
            return Err(Error::Keychain(
                "there is no desktop session (D-Bus), as is usual over SSH or in a container".into(),
            ));
        }
        within(CONNECT_TIMEOUT, || Entry::store_status().as_ref().copied().map_err(describe))
    }

    pub fn get(&self, account: String) -> Result<Option<SecretString>, Error> {
        self.with_entry(account, |entry| match entry.get_password() {
            Err(keyring::Error::NoEntry) => Ok(None),
            password => Ok(Some(password?.into())),
        })
    }

    pub fn set(&self, account: String, secret: SecretString) -> Result<(), Error> {
        self.with_entry(account, move |entry| entry.set_password(secret.expose_secret()))
    }

    pub fn delete(&self, account: String) -> Result<(), Error> {
        self.with_entry(account, |entry| match entry.delete_credential() {
            Err(keyring::Error::NoEntry) => Ok(()),
            result => result,
        })
    }

    fn with_entry<T: Send + 'static>(
        &self,
        account: String,
        action: impl FnOnce(Entry) -> keyring::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        self.check()?;
        within(UNLOCK_TIMEOUT, move || {
            Entry::new(SERVICE, &account).and_then(action).map_err(|error| describe(&error))
        })
    }
}

/// The keychain's calls cannot be cancelled, so one that hangs is left behind on its own thread.
fn within<T: Send + 'static>(
    timeout: Duration,
    call: impl FnOnce() -> Result<T, String> + Send + 'static,
) -> Result<T, Error> {
    let (sender, receiver) = mpsc::channel();
    let thread = std::thread::Builder::new().spawn(move || drop(sender.send(call())));
    thread.map_err(|error| Error::Keychain(error.to_string()))?;
    let silence = |_| Err(format!("it did not answer within {} seconds", timeout.as_secs()));
    receiver.recv_timeout(timeout).unwrap_or_else(silence).map_err(Error::Keychain)
}

fn describe(error: &keyring::Error) -> String {
    match error {
        keyring::Error::NoStorageAccess(cause) => format!("it is locked, or was never set up ({cause})"),
        keyring::Error::PlatformFailure(cause) => cause.to_string(),
        other => other.to_string(),
    }
}
