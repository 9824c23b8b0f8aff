//! Finds the secrets around a session, and masks them in text.
//!
//! A value becomes known in one of three ways. A caller adds it, as it does a provider's key. A search finds it in a
//! dotenv or key file. Or text that is about to be masked shows it in a form that leaves no doubt, as a password in a
//! URL, a private key, or a line of a dotenv file in a patch or the output of `grep`. From then on it is masked wherever it appears.

mod files;
mod keys;
mod known;
mod search;
mod stream;
#[cfg(test)]
mod tests;
mod urls;
mod values;

use std::{borrow::Cow, ops::Range, sync::Arc};

pub use files::{is_secret_file, names_secret_files};
use parking_lot::Mutex;
pub use stream::Masker;

/// The secrets that one session knows. None is ever forgotten, since a key that was replaced may still work.
#[derive(Default)]
pub struct Secrets {
    known: Mutex<known::Known>,
    searches: Mutex<search::History>,
}

/// A secret's place in some text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    pub range: Range<usize>,
    pub mask: Arc<str>,
}

impl Secrets {
    /// Takes `value` for a secret, unless masking it would garble ordinary text. `name` goes into its mask.
    pub fn add(&self, name: &str, value: &str) {
        // No secret spans lines, so masking keeps line numbers, and works on output that has only some of the lines.
        for line in value.split(['\n', '\r']).map(str::trim).filter(|line| values::is_distinctive(line)) {
            let mut known = self.known.lock();
            if !known.public.contains(line) {
                known.insert(name, line);
                values::parts(line).iter().for_each(|part| known.insert(&format!("{name}.part"), part));
            }
        }
    }

    /// Takes what is secret in a variable: all of it if `is_secret`, and any password inside it.
    pub fn add_variable(&self, name: &str, value: &str, is_secret: bool) {
        if is_secret && !values::is_about_a_secret(name, value) {
            self.add(name, value);
        }
        for password in urls::passwords_in_variable(name, value) {
            self.add_password(&format!("{name}.password"), &password);
        }
        self.learn_keys(value, &mut keys::Reader::default());
    }

    /// Takes the passwords in URLs and the private keys that `text` shows.
    pub fn learn(&self, text: &str) {
        self.learn_more(text, &mut keys::Reader::default());
    }

    /// Takes the secrets in a file's content. Its name tells whether it is a dotenv file.
    pub fn learn_file(&self, name: &str, text: &str) {
        if files::holds_variables(name) {
            self.learn_variables(text);
            text.lines().filter_map(files::as_assignment).for_each(|line| self.learn_variables(&line));
        }
        self.learn(text);
    }

    fn learn_variables(&self, text: &str) {
        for variable in lair_config::dotenv::variables(text) {
            for value in variable.readings() {
                self.add_variable(
                    variable.name,
                    &value,
                    values::is_secret_name(variable.name) || values::is_token(&value),
                );
            }
        }
    }

    /// Where the known secrets are in `text`, from first to last.
    pub fn find(&self, text: &str) -> Vec<Found> {
        let matcher = self.known.lock().matcher();
        matcher.find(text)
    }

    /// `text` with a mask in place of each known secret.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let found = self.find(text);
        if found.is_empty() {
            return text.into();
        }
        let (mut masked, mut done) = (String::new(), 0);
        for Found { range, mask } in found {
            masked.extend([&text[done..range.start], &mask]);
            done = range.end;
        }
        (masked + &text[done..]).into()
    }

    /// Like [`mask`](Self::mask), in place.
    pub fn mask_in(&self, text: &mut String) {
        if let Cow::Owned(masked) = self.mask(text) {
            *text = masked;
        }
    }

    fn learn_more(&self, text: &str, keys: &mut keys::Reader) {
        for line in files::dotenv_lines(text, &mut keys.is_in_dotenv) {
            self.learn_variables(line);
        }
        for password in urls::passwords(text).filter(|password| !values::is_placeholder(password)) {
            self.add_password("password", password);
        }
        self.learn_keys(text, keys);
    }

    fn learn_keys(&self, text: &str, keys: &mut keys::Reader) {
        for line in keys.read(text) {
            self.known.lock().insert("private-key", line);
        }
    }

    /// A program that reads the URL prints the password without its escapes.
    fn add_password(&self, name: &str, password: &str) {
        self.add(name, password);
        self.add(name, &percent_encoding::percent_decode_str(password).decode_utf8_lossy());
    }
}
