//! Keys in files, in a scratch home.

#![allow(clippy::unwrap_used)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use lair_host::Host;
use lair_keys::{AuditAction, KeyStore, Keys, Saved};
use lair_testkit::assert_has;
use secrecy::ExposeSecret;

const KEY: &str = "sk-test-7be1f0c2d9";

struct Scratch(tempfile::TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn host(&self) -> Host {
        Host::new([("LAIR_HOME".into(), self.path("home/lair").into())]).unwrap()
    }
}

fn files_holding(scratch: &Scratch, secret: &str) -> Vec<PathBuf> {
    let files = fs::read_dir(scratch.path("home/lair/keys")).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|file| fs::read_to_string(file).unwrap().contains(secret)).collect()
}

#[test]
fn a_key_is_stored_rotated_and_deleted_and_the_log_never_holds_it() {
    let scratch = Scratch::new();
    let keys = Keys::new(&scratch.host());
    let save = |secret: &str| keys.save("openai", "work", KeyStore::File, &secret.into()).unwrap();
    assert!(matches!((save("sk-first"), save(KEY)), (Saved::New, Saved::Rotated)));
    assert_eq!(keys.read(&keys.find("work").unwrap().unwrap()).unwrap().expose_secret(), KEY);
    assert!(files_holding(&scratch, "sk-first").is_empty());
    let modes: Vec<_> = files_holding(&scratch, KEY)
        .iter()
        .map(|file| file.metadata().unwrap().permissions().mode())
        .collect();
    assert_eq!(modes, [0o100_600]);

    assert_eq!(keys.remove(|_| true).unwrap().len(), 1);
    assert!(keys.list().unwrap().is_empty() && files_holding(&scratch, KEY).is_empty());
    let actions: Vec<_> = keys.audit_log().unwrap().iter().map(|record| record.action).collect();
    assert_eq!(actions, [AuditAction::Create, AuditAction::Rotate, AuditAction::Read, AuditAction::Delete]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_rotation_that_fails_keeps_the_old_key_and_writes_the_new_one_nowhere() {
    let scratch = Scratch::new();
    let keys = Keys::new(&scratch.host());
    keys.save("openai", "openai", KeyStore::File, &"sk-first".into()).unwrap();
    assert!(matches!(
        keys.save("openai", "openai", KeyStore::Keychain, &KEY.into()),
        Err(lair_host::Error::Keychain(_))
    ));
    assert_eq!(keys.read(&keys.list().unwrap()[0]).unwrap().expose_secret(), "sk-first");
    assert!(files_holding(&scratch, KEY).is_empty());
    assert!(!keys.audit_log().unwrap()[1].success);
}

#[test]
fn an_id_is_plain_and_belongs_to_one_provider() {
    let scratch = Scratch::new();
    let save = |provider, id| Keys::new(&scratch.host()).save(provider, id, KeyStore::File, &KEY.into());
    assert!(save("openai", "../work").is_err());
    save("openai", "work").unwrap();
    assert_has(&save("anthropic", "work").unwrap_err().to_string(), "names a key for openai");
}
