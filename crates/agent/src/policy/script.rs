//! Splitting a shell line into the commands that it runs.

use tree_sitter::{Node, Parser};

/// Programs that run their arguments as another command.
pub(super) const WRAPPERS: &[&str] = &[
    "builtin", "command", "doas", "env", "exec", "find", "nice", "nohup", "setsid", "stdbuf", "sudo", "time",
    "timeout", "watch", "xargs",
];
/// Programs that run an argument as a script.
pub(super) const SHELLS: &[&str] = &["bash", "dash", "eval", "sh", "zsh"];
/// Syntax that only joins commands or spells their words. Anything else can run or change more than it shows.
const PLAIN: &[&str] = &[
    "program",
    "list",
    "pipeline",
    "subshell",
    "comment",
    "command",
    "command_name",
    "word",
    "number",
    "string",
    "string_content",
    "raw_string",
    "concatenation",
    "redirected_statement",
    "file_descriptor",
];
const MAX_NESTING: usize = 4;
/// How far into a wrapper's arguments the wrapped command may begin.
const MAX_WRAPPER_ARGUMENTS: usize = 32;

pub(super) struct Script {
    /// The words of each command, wherever it stands, without their quoting.
    commands: Vec<Vec<String>>,
    is_plain: bool,
    is_parsed: bool,
    text: String,
}

impl Script {
    pub fn parse(text: &str) -> Self {
        let mut script =
            Self { commands: Vec::new(), is_plain: false, is_parsed: false, text: text.to_owned() };
        let mut parser = Parser::new();
        let tree = parser
            .set_language(&tree_sitter_bash::LANGUAGE.into())
            .ok()
            .and_then(|()| parser.parse(text, None));
        let Some(tree) = tree else { return script };
        script.is_parsed = !tree.root_node().has_error();
        // The grammar takes a carriage return, and a backslash before a newline, for a space. Bash does not.
        script.is_plain = script.is_parsed && !text.contains(['\r', '\x0b', '\x0c']) && !joins_words(text);
        // A stack rather than recursion, since a model chooses the depth.
        let mut pending = vec![tree.root_node()];
        while let Some(node) = pending.pop() {
            script.is_plain &= PLAIN.contains(&node.kind()) || is_harmless_redirect(node, text);
            if node.kind() == "command" {
                script.commands.push(words(node, text));
            }
            pending.extend(node.named_children(&mut node.walk()));
        }
        script
    }

    /// The words of each command, if these are certainly all that the script does. Allow rules see only this.
    pub fn certain_commands(&self) -> Option<&[Vec<String>]> {
        let has_odd_name =
            self.commands.iter().any(|words| words.first().is_none_or(|name| name.contains(' ')));
        (self.is_plain && !has_odd_name && !self.commands.is_empty()).then_some(&self.commands)
    }

    /// Every command that the script seems to run, behind paths, wrappers and nested shells too.
    /// Ask and deny rules see these.
    pub fn possible_commands(&self) -> Vec<String> {
        let mut lines = Vec::new();
        self.collect(MAX_NESTING, &mut lines);
        lines
    }

    fn collect(&self, nesting: usize, lines: &mut Vec<String>) {
        if !self.is_parsed {
            // Bash may still run it, so look at whatever stands between separators.
            let parts = self.text.split(['\n', ';', '&', '|', '(', ')', '`']);
            lines.extend(parts.map(|part| part.split_whitespace().collect::<Vec<_>>().join(" ")));
        }
        for words in &self.commands {
            let is_wrapper = words.first().is_some_and(|name| WRAPPERS.contains(&program(name)));
            let starts = if is_wrapper { MAX_WRAPPER_ARGUMENTS } else { 1 };
            for (name, arguments) in (0..starts).filter_map(|start| words.get(start..)?.split_first()) {
                let line =
                    |name: &str| arguments.iter().fold(name.to_owned(), |line, word| line + " " + word);
                lines.extend([line(name), line(program(name))]);
                if nesting > 0 && SHELLS.contains(&program(name)) {
                    Self::parse(&code(name, arguments)).collect(nesting - 1, lines);
                }
            }
        }
    }
}

/// The script that a shell is given. Options before its `-c` may have values, as `-o pipefail` has.
fn code(shell: &str, arguments: &[String]) -> String {
    let is_dash_c = |word: &String| word.starts_with('-') && !word.starts_with("--") && word.contains('c');
    let start = arguments.iter().position(is_dash_c).filter(|_| shell != "eval").unwrap_or(0);
    let words: Vec<_> = arguments[start..].iter().skip_while(|word| word.starts_with('-')).cloned().collect();
    words.join(" ")
}

pub(super) fn program(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn joins_words(text: &str) -> bool {
    text.match_indices("\\\n").any(|(index, _)| !text[..index].ends_with(' '))
}

fn source<'a>(node: Node<'_>, text: &'a str) -> &'a str {
    text.get(node.byte_range()).unwrap_or_default()
}

/// `2>&1` and `>/dev/null` touch no file.
fn is_harmless_redirect(node: Node<'_>, text: &str) -> bool {
    let redirect = source(node, text).replace(' ', "");
    let target = redirect.trim_start_matches(['1', '2', '&']);
    node.kind() == "file_redirect" && matches!(target, ">&1" | ">&2" | ">/dev/null" | "</dev/null")
}

fn words(command: Node<'_>, text: &str) -> Vec<String> {
    let mut cursor = command.walk();
    let nodes = command.child_by_field_name("name").into_iter();
    let nodes = nodes.chain(command.children_by_field_name("argument", &mut cursor));
    nodes.map(|node| unquote(source(node, text))).collect()
}

fn unquote(word: &str) -> String {
    let mut plain = String::new();
    let mut quote = None;
    let mut characters = word.chars();
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('\'' | '"', None) => quote = Some(character),
            (_, Some(open)) if character == open => quote = None,
            ('\\', None | Some('"')) => plain.extend(characters.next()),
            _ => plain.push(character),
        }
    }
    plain
}
