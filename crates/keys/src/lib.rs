//! Keys that `lair auth login` stores. Settings refer to them by id.
//!
//! An index says which keys exist and where, so listing them, or finding that there is none, never wakes
//! the keychain.

mod audit;
mod keychain;
mod pasted;

use std::fmt;
use std::path::PathBuf;

use jiff::Timestamp;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};

use lair_host::files::{self, Lock, State};
use lair_host::{Error, Host};

pub use audit::{AuditAction, AuditRecord};
use keychain::Keychain;
pub use pasted::{MAX_KEY_BYTES, clean_key};

/// Calls that touch the keychain block, for as long as the user takes to unlock it.
#[derive(Clone, Debug)]
pub struct Keys {
    folder: PathBuf,
    workspace: PathBuf,
    keychain: Keychain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KeyStore {
    Keychain,
    /// In lair's data folder, with mode 0600.
    File,
}

impl fmt::Display for KeyStore {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Keychain => "keychain",
            Self::File => "file",
        })
    }
}

/// Everything about a key but the key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredKey {
    /// A provider's default key has the provider's name.
    pub id: String,
    pub provider: String,
    pub store: KeyStore,
    /// RFC 3339.
    pub created: String,
    /// New for each key, so that the old one stands until its successor is safe, and so that two
    /// `LAIR_HOME`s can share a keychain.
    slot: uuid::Uuid,
}

/// What became of the key that had the same id.
#[derive(Debug)]
pub enum Saved {
    New,
    Rotated,
    /// The old key is out of use, but could not be deleted. Removing the id tries again.
    OldKeyRemains(Error),
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Index {
    keys: Vec<StoredKey>,
    /// Keys that are not in use, and may still be in their store.
    leftovers: Vec<StoredKey>,
}

impl State for Index {
    const VERSION: u32 = 1;
}

impl Keys {
    pub fn new(host: &Host) -> Self {
        Self { folder: host.data_dir().join("keys"), workspace: ".".into(), keychain: Keychain::new(host) }
    }

    /// Names the folder that the audit log gives, in place of the current one.
    pub fn in_workspace(self, folder: &std::path::Path) -> Self {
        Self { workspace: folder.to_owned(), ..self }
    }

    pub fn list(&self) -> Result<Vec<StoredKey>, Error> {
        Ok(Index::read(&self.index_file())?.keys)
    }

    pub fn find(&self, id: &str) -> Result<Option<StoredKey>, Error> {
        Ok(self.list()?.into_iter().find(|key| key.id == id))
    }

    /// Connects to the keychain, without reading or unlocking it.
    pub fn check_keychain(&self) -> Result<(), Error> {
        self.keychain.check()
    }

    pub fn read(&self, key: &StoredKey) -> Result<SecretString, Error> {
        let secret = match key.store {
            KeyStore::Keychain => self.keychain.get(key.account()),
            KeyStore::File => {
                files::read_text(&self.secret_file(key)).map(|text| text.map(|text| text.trim().into()))
            }
        };
        // If the audit log cannot be written, as on a full disk, the key must still be usable.
        let _ = audit::append(self, AuditAction::Read, key, matches!(secret, Ok(Some(_))));
        let gone = || format!("the key `{}` is gone from its {}. Run `{}`", key.id, key.store, key.login());
        secret?.ok_or_else(|| Error::Usage(gone()))
    }

    /// Stores a key, and then deletes the one that had the same id.
    pub fn save(
        &self,
        provider: &str,
        id: &str,
        store: KeyStore,
        secret: &SecretString,
    ) -> Result<Saved, Error> {
        if id.is_empty()
            || id.len() > 100
            || !id.chars().all(|letter| letter.is_alphanumeric() || "._-".contains(letter))
        {
            return Err(Error::Usage(
                "a key's id has up to 100 letters, digits, dots, dashes and underscores".into(),
            ));
        }
        let lock = Lock::folder(&self.folder)?;
        let mut index = Index::read(&self.index_file())?;
        let old = index.keys.iter().find(|key| key.id == id).cloned();
        if let Some(old) = old.as_ref().filter(|old| old.provider != provider) {
            return Err(Error::Usage(format!(
                "the id `{id}` names a key for {}. Choose another",
                old.provider
            )));
        }
        let (id, provider) = (id.to_owned(), provider.to_owned());
        let new = StoredKey { id, provider, store, created: now(), slot: uuid::Uuid::new_v4() };

        index.keys.retain(|key| key.id != new.id);
        index.keys.push(new.clone());
        index.leftovers.extend(old.clone());
        let stored = self.put(&lock, &new, secret).and_then(|()| {
            // A key that the index does not list could never be deleted.
            lock.write_state(&self.index_file(), &index).inspect_err(|_| drop(self.delete(&new)))
        });
        let action = if old.is_some() { AuditAction::Rotate } else { AuditAction::Create };
        let logged = audit::append(self, action, &new, stored.is_ok());
        stored.and(logged)?;

        let Some(old) = old else { return Ok(Saved::New) };
        if let Err(error) = self.delete(&old) {
            return Ok(Saved::OldKeyRemains(error));
        }
        index.leftovers.retain(|key| *key != old);
        lock.write_state(&self.index_file(), &index).map(|()| Saved::Rotated)
    }

    /// Deletes the keys that `chosen` picks, and says how it went for each. One that fails stays listed.
    pub fn remove(&self, chosen: impl Fn(&StoredKey) -> bool) -> Result<Vec<Removal>, Error> {
        if !self.index_file().exists() {
            return Ok(Vec::new());
        }
        let lock = Lock::folder(&self.folder)?;
        let mut index = Index::read(&self.index_file())?;
        let mut removals = Vec::new();
        for list in [&mut index.keys, &mut index.leftovers] {
            list.retain(|key| {
                let Some(result) = chosen(key).then(|| self.delete(key)) else { return true };
                let stays = result.is_err();
                removals.push(Removal { key: key.clone(), result });
                stays
            });
        }
        lock.write_state(&self.index_file(), &index)?;
        for Removal { key, result } in &removals {
            audit::append(self, AuditAction::Delete, key, result.is_ok())?;
        }
        Ok(removals)
    }

    /// Oldest first.
    pub fn audit_log(&self) -> Result<Vec<AuditRecord>, Error> {
        audit::read(&self.folder)
    }

    fn put(&self, lock: &Lock, key: &StoredKey, secret: &SecretString) -> Result<(), Error> {
        match key.store {
            KeyStore::Keychain => self.keychain.set(key.account(), secret.clone()),
            KeyStore::File => lock.write(&self.secret_file(key), secret.expose_secret().as_bytes()),
        }
    }

    fn delete(&self, key: &StoredKey) -> Result<(), Error> {
        let file = self.secret_file(key);
        match key.store {
            KeyStore::Keychain => self.keychain.delete(key.account()),
            KeyStore::File if file.exists() => {
                std::fs::remove_file(&file).map_err(Error::file("delete", &file))
            }
            KeyStore::File => Ok(()),
        }
    }

    fn index_file(&self) -> PathBuf {
        self.folder.join("index.json")
    }

    fn secret_file(&self, key: &StoredKey) -> PathBuf {
        self.folder.join(format!("{}.key", key.slot))
    }
}

#[derive(Debug)]
pub struct Removal {
    pub key: StoredKey,
    pub result: Result<(), Error>,
}

impl StoredKey {
    fn account(&self) -> String {
        format!("{}:{}", self.id, self.slot)
    }

    /// The command that replaces it.
    pub fn login(&self) -> String {
        let id = if self.id == self.provider { String::new() } else { format!(" --id {}", self.id) };
        format!("lair auth login {}{id}", self.provider)
    }
}

fn now() -> String {
    format!("{:.0}", Timestamp::now())
}
