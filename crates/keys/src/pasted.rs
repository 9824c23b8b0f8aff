//! A key as a person pastes it.

use lair_host::Error;
use secrecy::SecretString;

/// Azure's tokens take a few thousand.
pub const MAX_KEY_BYTES: usize = 16 * 1024;

/// Takes off what copying adds around a key.
pub fn clean_key(text: &str) -> Result<SecretString, Error> {
    let key = text.trim_matches(|letter: char| letter.is_whitespace() || "\"'\u{200b}".contains(letter));
    let key = key.strip_prefix("Bearer ").unwrap_or(key);
    let problem = match key.len() {
        0 => "no key was given. Type it at the prompt, or pipe it in",
        length if length > MAX_KEY_BYTES => "that is over 16 KiB, so it is no key",
        _ if !key.chars().all(|letter| letter.is_ascii_graphic()) => {
            "that has spaces, several lines or unusual characters, so it is no key. Copy the key alone"
        }
        _ => return Ok(key.into()),
    };
    Err(Error::Usage(problem.to_owned()))
}
