//! A server's entry, in any of the spellings that other programs and READMEs use. Nothing is expanded yet.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::{Map, Value};

use crate::settings::expand::{is_reference, looks_secret, variables};
use crate::settings::kind::HIDDEN;
use crate::spelling::plain;
use crate::{nearest, redact_url};

/// How the variables that hold the model providers' keys begin.
const VENDORS: &[&str] = &[
    "ANTHROPIC_",
    "AWS_BEARER_TOKEN_",
    "AZURE_OPENAI_",
    "CEREBRAS_",
    "COPILOT_",
    "DEEPSEEK_",
    "FIREWORKS_",
    "GEMINI_",
    "GOOGLE_API_",
    "GOOGLE_OAUTH_ACCESS_",
    "GROQ_",
    "LLAMA_",
    "LM_API_",
    "MISTRAL_",
    "MOONSHOT_",
    "OLLAMA_",
    "OPENAI_",
    "OPENROUTER_",
    "TOGETHER_",
    "VLLM_",
    "XAI_",
    "ZAI_",
    "ZHIPU_",
];

/// Each key of lair's, and then what other programs call it.
const KEYS: &[&[&str]] = &[
    &["type", "transport"],
    &["command"],
    &["args"],
    &["env", "environment"],
    &["env_file"],
    &["cwd"],
    &["url", "server_url", "http_url"],
    &["headers", "http_headers"],
    &["oauth"],
    &["enabled"],
    &["disabled"],
    &["timeout_seconds", "tool_timeout_sec"],
    &["timeout"],
    &["startup_timeout_seconds", "startup_timeout_sec"],
    &["description", "name", "version", "gallery", "dev"],
];
const OAUTH_KEYS: &[&[&str]] = &[
    &["client_id"],
    &["client_secret"],
    &["client_metadata_url"],
    &["scopes"],
    &["callback_port"],
    &["grant"],
];

const TIMEOUT: Duration = Duration::from_secs(120);
/// The first request waits for the slowest server, so a silent one costs every run this much.
const STARTUP_TIMEOUT: Duration = Duration::from_secs(10);

/// What VS Code's `${workspaceFolder}` becomes, so that one function expands everything.
pub(super) const WORKSPACE_VAR: &str = "workspaceFolder";

#[derive(Clone)]
pub(super) struct Written {
    /// The entry as it was read, which is what trust is given to.
    pub text: String,
    /// The program and its arguments. Empty for a remote server.
    pub command: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub env_file: Option<String>,
    pub cwd: Option<String>,
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub oauth: BTreeMap<String, String>,
    pub timeout: Duration,
    pub startup_timeout: Duration,
    pub is_disabled: bool,
}

impl Written {
    /// No error quotes a value, which may be a key in the wrong place.
    pub fn read(entry: Value, remarks: &mut Vec<String>) -> Result<Self, String> {
        let text = entry.to_string();
        let Value::Object(entry) = entry else {
            return Err("its entry must be a table with `command` or `url`".to_owned());
        };
        let fields = Fields::new(entry, KEYS, remarks);
        let oauth = fields.0.get("oauth").and_then(Value::as_object).cloned().unwrap_or_default();
        let oauth = Fields::new(oauth, OAUTH_KEYS, remarks);
        // Most programs count a bare `timeout` in milliseconds, and some in seconds.
        let bare_timeout = fields.number("timeout")?.map(|n| if n < 1000.0 { n } else { n / 1000.0 });
        let seconds =
            |n: Option<f64>, default| n.map_or(default, |n| Duration::from_secs_f64(n.min(86_400.0)));
        let written = Self {
            text,
            command: fields.command()?,
            env: fields.table("env")?,
            env_file: fields.text("env_file")?,
            cwd: fields.text("cwd")?,
            url: fields.text("url")?,
            headers: fields.table("headers")?,
            oauth: oauth
                .0
                .keys()
                .map(|key| Ok(((*key).to_owned(), oauth.list(key)?.join(" "))))
                .collect::<Result<_, String>>()?,
            timeout: seconds(fields.number("timeout_seconds")?.or(bare_timeout), TIMEOUT),
            startup_timeout: seconds(fields.number("startup_timeout_seconds")?, STARTUP_TIMEOUT),
            is_disabled: fields.switch("disabled")? == Some(true) || fields.switch("enabled")? == Some(false),
        };
        match (written.command.is_empty(), &written.url) {
            (true, None) if !written.is_disabled => {
                Err("its entry has neither `command` nor `url`".to_owned())
            }
            (false, Some(_)) => Err("its entry has both `command` and `url`. Remove one".to_owned()),
            _ => Ok(written),
        }
    }

    /// Every variable that it expands into what the server gets.
    pub fn variables(&self) -> BTreeSet<String> {
        let tables = [&self.env, &self.headers, &self.oauth].into_iter().flat_map(BTreeMap::values);
        self.command.iter().chain(&self.url).chain(tables).flat_map(|text| variables_in(text)).collect()
    }

    /// The variables that it expands and that may hold a credential.
    pub fn credentials(&self, known: &BTreeSet<String>) -> BTreeSet<String> {
        let named = self.env.iter().chain(&self.oauth).filter(|(name, _)| is_secret_name(name));
        let certain = self.headers.values().chain(named.map(|(_, value)| value));
        let suspect =
            self.variables().into_iter().filter(|name| is_secret_name(name) || known.contains(name));
        let is_place = |name: &String| ["HOME", WORKSPACE_VAR].contains(&name.as_str());
        certain.flat_map(|text| variables_in(text)).filter(|name| !is_place(name)).chain(suspect).collect()
    }

    /// The credentials that a project's entry gets only if the user names them. A trusted program runs with the
    /// user's rights anyway, so the variables in its `env` are its own affair, unless they are in use as other keys.
    pub fn guarded(&self, known: &BTreeSet<String>) -> BTreeSet<String> {
        let mut guarded = Self { env: BTreeMap::new(), ..self.clone() }.credentials(known);
        let is_model_key =
            |name: &str| is_secret_name(name) && VENDORS.iter().any(|vendor| name.starts_with(vendor));
        let given = self.env.values().flat_map(|text| variables_in(text));
        guarded.extend(given.filter(|name| known.contains(name) || is_model_key(name)));
        guarded
    }

    /// The command or URL, without what may be a secret.
    pub fn target(&self) -> String {
        let mut follows_secret_option = false;
        let words = self.command.iter().chain(&self.url).map(|word| {
            let (name, value) = word.split_once(['=', ':']).map_or((&**word, None), |(a, b)| (a, Some(b)));
            let is_option = name.starts_with('-') && is_secret_name(name) && value.is_none();
            match (std::mem::replace(&mut follows_secret_option, is_option), value) {
                (true, _) if !is_reference(word) => HIDDEN.to_owned(),
                (_, Some(value)) if is_secret_name(name) && !is_reference(value.trim()) => {
                    format!("{name}={HIDDEN}")
                }
                _ if word.contains("://") => redact_url(word),
                _ => word.clone(),
            }
        });
        words.collect::<Vec<_>>().join(" ")
    }

    /// All that the user is asked to trust, a line each. The command is whole, as any word of it can be code.
    pub fn details(&self) -> Vec<String> {
        let shown = |is_secret: bool, value: &str| {
            if is_secret && !is_reference(value) { HIDDEN.to_owned() } else { format!("{value:?}") }
        };
        let mut lines = vec![match &self.url {
            Some(url) => format!("connects to {}", redact_url(url)),
            None => format!("runs {:?}, outside the sandbox", self.command),
        }];
        lines.extend(self.cwd.iter().map(|folder| format!("in {folder:?}")));
        lines.extend(self.env_file.iter().map(|file| format!("with the variables in {file:?}")));
        let named = self.env.iter().chain(&self.oauth);
        lines.extend(
            named.map(|(name, value)| format!("with {name:?} = {}", shown(is_secret_name(name), value))),
        );
        lines.extend(
            self.headers
                .iter()
                .map(|(name, value)| format!("with the header {name:?}: {}", shown(true, value))),
        );
        lines
    }
}

pub(super) fn is_secret_name(name: &str) -> bool {
    looks_secret(name)
        || name.to_uppercase().split(['_', '-']).any(|word| ["PAT", "PASS", "AUTH"].contains(&word))
}

pub(super) fn variables_in(text: &str) -> Vec<String> {
    variables(&text.into()).into_iter().map(str::to_owned).collect()
}

/// An entry's values under lair's names for them.
struct Fields(BTreeMap<&'static str, Value>);

impl Fields {
    fn new(entry: Map<String, Value>, keys: &[&[&'static str]], remarks: &mut Vec<String>) -> Self {
        let mut fields = BTreeMap::new();
        for (name, value) in entry.into_iter().filter(|(_, value)| !value.is_null()) {
            let known = keys.iter().find(|names| names.iter().any(|known| plain(known) == plain(&name)));
            if let Some(key) = known.and_then(|names| names.first()) {
                fields.insert(*key, value);
                continue;
            }
            let meant = nearest(&name, keys.iter().filter_map(|names| names.first().copied()));
            let hint = meant.map(|meant| format!(". Did you mean `{meant}`?")).unwrap_or_default();
            remarks.push(format!("`{}` is not known, and is ignored{hint}", name.escape_debug()));
        }
        Self(fields)
    }

    /// `expected` completes "It must be …".
    fn read<T>(
        &self,
        key: &str,
        expected: &str,
        parse: fn(&Value) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let read = |value| parse(value).ok_or_else(|| format!("its `{key}` must be {expected}"));
        self.0.get(key).map(read).transpose()
    }

    fn text(&self, key: &str) -> Result<Option<String>, String> {
        let text = self.read(key, "text", scalar)?;
        Ok(text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()))
    }

    fn number(&self, key: &str) -> Result<Option<f64>, String> {
        self.read(key, "a number above 0", |value| scalar(value)?.trim().parse().ok().filter(|it| *it > 0.0))
    }

    fn switch(&self, key: &str) -> Result<Option<bool>, String> {
        self.read(key, "true or false", |value| scalar(value)?.to_lowercase().parse().ok())
    }

    /// A list, or one line that is split as a shell would.
    fn list(&self, key: &str) -> Result<Vec<String>, String> {
        let words = self.read(key, "a list of texts", |value| match value {
            Value::Array(items) => items.iter().map(scalar).collect(),
            line => shlex::split(&scalar(line)?),
        });
        words.map(Option::unwrap_or_default)
    }

    fn command(&self) -> Result<Vec<String>, String> {
        let arguments = self.list("args")?;
        let is_list = self.0.get("command").is_some_and(Value::is_array);
        let line = if is_list { None } else { self.text("command")? };
        // A path may have spaces in it; "npx -y server" and "./serve --stdio" are lines.
        let is_path = |line: &String| {
            line.split(' ').next().is_some_and(|first| first.contains('/'))
                && (!arguments.is_empty() || std::path::Path::new(line).is_file())
        };
        let program = line.filter(is_path).map_or_else(|| self.list("command"), |path| Ok(vec![path]))?;
        Ok(if program.is_empty() { program } else { [program, arguments].concat() })
    }

    fn table(&self, key: &str) -> Result<BTreeMap<String, String>, String> {
        let pairs = self.read(key, "a table of names and texts", |value| {
            let set = value.as_object()?.iter().filter(|(_, value)| !value.is_null());
            set.map(|(name, value)| Some((name.clone(), scalar(value)?))).collect()
        });
        pairs.map(Option::unwrap_or_default)
    }
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(plain_references(text)),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Turns VS Code's references into `${VAR}`. What it would prompt for, as `${input:api-key}`, is `${API_KEY}`.
fn plain_references(text: &str) -> String {
    let text = text.replace("${env:", "${").replace("${userHome}", "${HOME}");
    let mut parts = text.split("${input:");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |done, part| match part.split_once('}') {
        Some((id, rest)) => {
            let name = id.to_uppercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
            format!("{done}${{{name}}}{rest}")
        }
        None => format!("{done}${{input:{part}"),
    })
}
