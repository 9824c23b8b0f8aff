//! What kind of project a folder holds, judged by the files at its top. Nothing is run.

use std::collections::BTreeSet;
use std::path::Path;

use lair_host::files;
use serde::Serialize;
use serde_json::Value;

/// Each language with the files that give it away. `*` stands for the start of a name.
const LANGUAGES: [(&str, &[&str]); 14] = [
    ("Rust", &["Cargo.toml"]),
    ("Go", &["go.mod"]),
    ("TypeScript", &["tsconfig.json", "deno.json"]),
    ("JavaScript", &["package.json"]),
    ("Python", &["pyproject.toml", "setup.py", "requirements.txt", "pytest.ini", "*.py"]),
    ("C#", &["*.csproj", "*.sln", "*.slnx"]),
    ("Java", &["pom.xml", "build.gradle"]),
    ("Kotlin", &["build.gradle.kts"]),
    ("C or C++", &["CMakeLists.txt", "meson.build", "*.c", "*.cpp"]),
    ("PHP", &["composer.json"]),
    ("Ruby", &["Gemfile"]),
    ("Elixir", &["mix.exs"]),
    ("Swift", &["Package.swift"]),
    ("Zig", &["build.zig"]),
];

/// These have one way to run tests, whatever else the folder holds.
const CERTAIN: [(&str, &str); 2] = [("Cargo.toml", "cargo test"), ("go.mod", "go test ./...")];
const NODE: [(&str, &str); 4] = [
    ("pnpm-lock.yaml", "pnpm test"),
    ("yarn.lock", "yarn test"),
    ("bun.lock", "bun run test"),
    ("package.json", "npm test"),
];
/// These yield to a script or a Makefile of the project's own.
const LIKELY: [(&str, &str); 17] = [
    ("uv.lock", "uv run pytest"),
    ("poetry.lock", "poetry run pytest"),
    ("pyproject.toml", "python3 -m pytest"),
    ("pytest.ini", "python3 -m pytest"),
    ("setup.py", "python3 -m pytest"),
    ("*.sln", "dotnet test"),
    ("*.slnx", "dotnet test"),
    ("*.csproj", "dotnet test"),
    ("gradlew", "./gradlew test"),
    ("pom.xml", "mvn test"),
    ("phpunit.xml", "vendor/bin/phpunit"),
    ("phpunit.xml.dist", "vendor/bin/phpunit"),
    (".rspec", "bundle exec rspec"),
    ("deno.json", "deno test"),
    ("mix.exs", "mix test"),
    ("Package.swift", "swift test"),
    ("build.zig", "zig build test"),
];

const PRODUCT_SPECS: [&str; 4] = [".claude/product/index.md", "PRODUCT.md", "SPEC.md", "specification.md"];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Detected {
    pub languages: Vec<&'static str>,
    /// What probably runs the tests. It is never taken from the project's text.
    pub test_command: Option<&'static str>,
    /// Its path in the workspace.
    pub product_spec: Option<&'static str>,
}

pub fn detect(workspace: &Path) -> Detected {
    let entries = workspace.read_dir().into_iter().flatten().flatten().take(10_000);
    let top = TopFolder {
        workspace,
        names: entries.filter_map(|entry| entry.file_name().into_string().ok()).collect(),
    };
    let found = LANGUAGES.iter().filter(|(_, signs)| signs.iter().any(|sign| top.has(sign)));
    let mut languages: Vec<_> = found.map(|(language, _)| *language).collect();
    if languages.contains(&"TypeScript") {
        languages.retain(|language| *language != "JavaScript");
    }
    let product_spec = PRODUCT_SPECS.into_iter().find(|name| workspace.join(name).is_file());
    Detected { languages, test_command: top.test_command(), product_spec }
}

struct TopFolder<'a> {
    workspace: &'a Path,
    names: BTreeSet<String>,
}

impl TopFolder<'_> {
    fn test_command(&self) -> Option<&'static str> {
        let node = || {
            let package: Value = serde_json::from_str(&self.read("package.json")?).ok()?;
            package
                .pointer("/scripts/test")?
                .as_str()
                .filter(|script| !script.contains("no test specified"))?;
            self.first(&NODE)
        };
        let make =
            || self.read("Makefile")?.lines().any(|line| line.starts_with("test:")).then_some("make test");
        self.first(&CERTAIN).or_else(node).or_else(make).or_else(|| self.first(&LIKELY))
    }

    fn first(&self, choices: &[(&str, &'static str)]) -> Option<&'static str> {
        choices.iter().find(|(sign, _)| self.has(sign)).map(|(_, command)| *command)
    }

    fn has(&self, sign: &str) -> bool {
        match sign.strip_prefix('*') {
            Some(end) => self.names.iter().any(|name| name.ends_with(end)),
            None => self.names.contains(sign),
        }
    }

    fn read(&self, name: &str) -> Option<String> {
        files::read_text(&self.workspace.join(name)).ok()?
    }
}
