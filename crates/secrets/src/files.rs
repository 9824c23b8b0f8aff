//! Which files hold secrets.

use std::path::Path;

use crate::keys;

/// A dotenv file with one of these in its name is meant to be shared, or is a program about dotenv files.
const SHARED_WORDS: &str =
    "cjs default defaults dist example examples j2 js md mjs py sample schema template tmpl tpl ts";
/// What follows `env` in the name of a dotenv file or its copy, as in `app.env.local`. In `env.go`, it does not.
const VARIANTS: &str = "backup bak dev development local old orig prod production save staging";
/// Shells' profiles, and the settings of build tools that cannot do without them, relative to the home folder.
pub(crate) const PROFILES: [&str; 14] = [
    ".aliases",
    ".bash_aliases",
    ".bash_profile",
    ".bashrc",
    ".config/fish/config.fish",
    ".exports",
    ".gradle/gradle.properties",
    ".m2/settings.xml",
    ".profile",
    ".zlogin",
    ".zprofile",
    ".zshenv",
    ".zshrc",
    ".zshrc.local",
];
const KEY_EXTENSIONS: [&str; 3] = ["key", "p8", "pem"];
const KEY_NAMES: [&str; 4] = ["id_dsa", "id_ecdsa", "id_ed25519", "id_rsa"];

/// These are secret whatever is in them.
const SECRET_EXTENSIONS: &str = "jks kdbx keystore p12 p8 pfx ppk tfstate";
const SECRET_NAMES: &str = ".git-credentials .htpasswd .netrc .pgpass .pypirc .vault-token credentials.json secrets.json \
    secrets.toml secrets.yaml secrets.yml terraform.tfstate.backup";
const SECRET_FOLDERS: [&str; 3] = [".aws", ".gnupg", ".ssh"];

/// Whether a file must stay out of a commit. `path` starts at the repository's top, and `start` is how it begins.
pub fn is_secret_file(path: &Path, start: &[u8]) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let (text, extension) = (lair_protocol::text::decode_lossy(start), extension(&name));
    // Source code with a key in it is most often a test, which the project cannot do without.
    let is_key_file = extension == "json" || text.lines().any(|line| line.starts_with("-----BEGIN "));
    let has_key = !keys::Reader::default().read(&text).is_empty();
    // A Keynote presentation has the same extension, and is a zip file.
    let is_bare_key = extension == "key" && !start.starts_with(b"PK") && !text.contains("PUBLIC KEY");
    is_dotenv(&name)
        || is_key_file && has_key
        || is_bare_key
        || is_ssh_key(&name)
        || is_listed(SECRET_NAMES, &name)
        || is_listed(SECRET_EXTENSIONS, extension)
        || name.starts_with("client_secret") && extension == "json"
        || name == ".npmrc" && text.lines().any(|line| line.contains("_auth") && !line.contains("${"))
        || path.iter().any(|folder| SECRET_FOLDERS.iter().any(|secret| folder == *secret))
}

/// Whether a path, or a pattern such as `api/.env*`, may stand for a dotenv or key file.
pub fn names_secret_files(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    may_hold_secrets(name) || name.contains('*') && name.contains("env")
}

/// Whether a search should read a file of this name.
pub(crate) fn may_hold_secrets(name: &str) -> bool {
    holds_variables(name) || KEY_EXTENSIONS.contains(&extension(name)) || is_ssh_key(name)
}

pub(crate) fn holds_variables(name: &str) -> bool {
    is_dotenv(name) || name == ".npmrc" || PROFILES.iter().any(|path| path.rsplit('/').next() == Some(name))
}

pub(crate) fn is_dotenv(name: &str) -> bool {
    let name = name.to_lowercase();
    let words = || name.split(['.', '-', '_', '~']).filter(|word| !word.is_empty());
    let mut after_env = words().skip_while(|word| *word != "env").skip(1);
    let is_named_so = name.starts_with(".env") && matches!(words().next(), Some("env" | "envrc"))
        || (name.contains(".env") || name.starts_with("env."))
            && words().any(|word| word == "env")
            && after_env.all(|word| is_listed(VARIANTS, word))
        || name.starts_with(".dev.vars")
        || name == ".flaskenv"
        || name == ".secrets";
    is_named_so && !words().any(|word| is_listed(SHARED_WORDS, word))
}

fn is_ssh_key(name: &str) -> bool {
    KEY_NAMES.iter().any(|start| name.starts_with(start)) && !name.contains('.')
}

fn extension(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, extension)| extension)
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

/// The lines of dotenv files in a patch, or in what `grep` prints for several files. `is_in_dotenv` carries over from
/// one piece of a patch to the next.
pub(crate) fn dotenv_lines<'a>(text: &'a str, is_in_dotenv: &mut bool) -> Vec<&'a str> {
    let names_one = |path: &str| is_dotenv(path.rsplit('/').next().unwrap_or(path));
    let mut found = Vec::new();
    for line in text.lines() {
        if let Some(files) = line.strip_prefix("diff ") {
            *is_in_dotenv = names_one(files);
        } else if *is_in_dotenv {
            found.extend(line.get(1..));
        } else if let Some((path, rest)) = line.split_once(':').filter(|(path, _)| path.contains("env")) {
            found.extend(names_one(path).then_some(rest));
        }
    }
    found
}

/// A line of fish's `set -gx NAME value` or Maven's `<password>value</password>`, as a dotenv file would have it.
pub(crate) fn as_assignment(line: &str) -> Option<String> {
    if let Some(rest) = line.trim().strip_prefix("set ") {
        let mut words = rest.split_whitespace().skip_while(|word| word.starts_with('-'));
        return Some(format!("{}={}", words.next()?, words.next()?));
    }
    let element =
        |name: &str| line.split_once(&format!("<{name}>"))?.1.split_once('<').map(|(value, _)| value);
    ["password", "passphrase"].into_iter().find_map(|name| Some(format!("{name}={}", element(name)?)))
}
