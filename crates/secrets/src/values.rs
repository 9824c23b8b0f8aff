//! Which values are worth a mask. One that is masked by mistake disappears from every file and all output.

use std::path::Path;

use lair_protocol::mask;

const MIN_CHARS: usize = 8;
/// Many keys of one service begin with the same 13 characters.
const MIN_PART_BYTES: usize = 16;
const MAX_PARTED_BYTES: usize = 200;
/// Some services issue passwords of sixteen lower-case letters.
const MAX_WORD_LETTERS: usize = 15;

/// A variable with such an ending says where a secret is kept or how it is used, as `TOKEN_FILE` does.
const DESCRIBING_ENDINGS: &str = "ALGORITHM DIR ENDPOINT EXPIRATION EXPIRY FILE HEADER LENGTH LIFETIME LIMIT MS NAME \
    PATH PREFIX SECONDS TIMEOUT TTL TYPE";
/// In a dotenv file these mean a secret too. They are too common to withhold a variable for.
const SECRET_ENDINGS: &str = "AUTH DSN KEY PASS PEPPER PW PWD SALT SK WEBHOOK";
const PLACEHOLDER_WORDS: [&str; 5] = ["key", "pass", "pwd", "secret", "token"];

/// Whether `value` is long and odd enough to appear nowhere by chance.
pub(crate) fn is_distinctive(value: &str) -> bool {
    let is_armour = value.starts_with("-----") && value.ends_with("-----");
    value.chars().count() >= MIN_CHARS && !is_word(value) && !is_armour && mask::first(value).is_none()
}

fn is_word(value: &str) -> bool {
    let rest = || value.chars().skip(1);
    value.chars().count() <= MAX_WORD_LETTERS
        && value.chars().all(char::is_alphabetic)
        && (rest().all(char::is_lowercase) || value.chars().all(char::is_uppercase))
}

pub(crate) fn is_secret_name(name: &str) -> bool {
    let is_secret_word =
        |word: &str| ["KEY", "DBPASS", "PASS"].iter().any(|it| word.eq_ignore_ascii_case(it));
    lair_sandbox::looks_secret(name) || ends_in(name, SECRET_ENDINGS) || name.split('_').any(is_secret_word)
}

/// Whether a value begins as the keys of well-known services do, whatever its variable is called.
pub(crate) fn is_token(value: &str) -> bool {
    const STARTS: &str = "AIza AKIA SG. gho_ ghp_ github_pat_ glpat- hf_ npm_ pypi- rk_live_ sk- sk_live_ sk_test_ whsec_ xoxb- xoxp-";
    value.len() >= MIN_PART_BYTES && STARTS.split(' ').any(|start| value.starts_with(start))
}

/// Whether a variable with a secret's name only points to one.
pub(crate) fn is_about_a_secret(name: &str, value: &str) -> bool {
    // Base64 can begin with a slash too, but has no dot.
    let is_absolute_path =
        value.starts_with('/') && (Path::new(value).extension().is_some() || Path::new(value).exists());
    ends_in(name, DESCRIBING_ENDINGS)
        || is_absolute_path
        || ["./", "../", "~/"].iter().any(|start| value.starts_with(start))
        || is_reference(value)
        || names_a_field(name, value)
}

/// As in `SORT_KEY=created_at`.
fn names_a_field(name: &str, value: &str) -> bool {
    let is_credential =
        ["ACCESS", "API", "PRIVATE", "SECRET"].iter().any(|word| name.to_uppercase().contains(word));
    ends_in(name, "KEY")
        && !is_credential
        && !is_placeholder(value)
        && value.split('_').count() == 2
        && value.split('_').all(is_word)
}

/// The other forms in which a value is shown by accident: cut short by `cut` or `head`, parted by colour codes, or
/// quoted by the shell. A URL is left whole, since much of it is the same in every other.
pub(crate) fn parts(value: &str) -> Vec<String> {
    let shortest = MIN_PART_BYTES.max(value.len() / 2);
    let is_token = value.is_ascii() && value.len() <= MAX_PARTED_BYTES && !value.contains([' ', ':']);
    let lengths = (shortest..value.len()).filter(|_| is_token);
    let ends =
        lengths.flat_map(|length| [&value[..length], &value[value.len() - length..]]).map(str::to_owned);
    let escaped = ['\\', '$', '"', '`']
        .iter()
        .fold(value.to_owned(), |text, sign| text.replace(*sign, &format!("\\{sign}")));
    ends.chain([escaped]).collect()
}

/// Such as `$DB_PASSWORD`, `${password}` or `$(pass show db)`.
pub(crate) fn is_reference(value: &str) -> bool {
    let is_name = |name: &str| {
        name.chars().all(|letter| letter.is_ascii_uppercase() || letter.is_ascii_digit() || letter == '_')
    };
    value.strip_prefix('$').is_some_and(|rest| rest.starts_with(['{', '(']) || is_name(rest))
}

/// Whether what stands in a password's place in code or documentation only says that one belongs there.
pub(crate) fn is_placeholder(value: &str) -> bool {
    let is_words = value.chars().all(|letter| letter.is_ascii_alphabetic() || "_-.$".contains(letter));
    let lower = value.to_ascii_lowercase();
    value.contains(['{', '}', '[', ']', '(', ')'])
        || value.chars().all(|letter| value.starts_with(letter))
        || is_words && (value.starts_with('$') || PLACEHOLDER_WORDS.iter().any(|word| lower.contains(word)))
}

fn ends_in(name: &str, endings: &str) -> bool {
    let last = name.rsplit(['_', '.', '-']).next().unwrap_or(name);
    endings.split(' ').any(|ending| last.eq_ignore_ascii_case(ending))
}
