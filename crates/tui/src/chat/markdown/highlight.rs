//! Colour for fenced code. A language's rules are compiled when its first block appears.

use std::{cell::RefCell, collections::HashMap};

use synoptic::{Highlighter, TokOpt};

use crate::chat::line::{Line, Style, visible};

/// A block beyond these limits is probably data, and colouring it would only slow the screen down.
const MAX_LINES: usize = 2_000;
const MAX_LINE_BYTES: usize = 500;

thread_local! {
    /// Most of the cost lies in a highlighter's first lines, so each language's is used again.
    static SPARE: RefCell<HashMap<String, Highlighter>> = RefCell::default();
}

/// One block. Each of its lines is coloured once, however often the block is drawn.
pub struct Code {
    language: String,
    highlighter: Option<Highlighter>,
    lines: Vec<Line>,
    /// How many of its first lines have left the source, and no longer count in an index.
    pub forgotten: usize,
}

impl Code {
    pub fn new(info: &str) -> Self {
        let language = info.split([' ', ',', ':', '{']).next().unwrap_or_default().to_lowercase();
        let spare = SPARE.with_borrow_mut(|spare| spare.remove(&language));
        let highlighter = spare.or_else(|| synoptic::from_extension(extension(&language), 4));
        Self { language, highlighter, lines: Vec::new(), forgotten: 0 }
    }

    /// Line `index`, which must be whole. Lines are first asked for in order.
    pub fn line(&mut self, index: usize, text: &str) -> Line {
        let index = self.forgotten + index;
        if index == self.lines.len() && index < MAX_LINES {
            let line = self.colour(index, &visible(text));
            self.lines.push(line);
        }
        self.lines.get(index).cloned().unwrap_or_else(|| Line::new(Style::PLAIN, text))
    }

    /// Call this when the block has all its lines, so that its highlighter can be used again.
    pub fn close(&mut self) {
        if let Some(mut highlighter) = self.highlighter.take() {
            // This forgets the block, and any comment or string that it left open.
            highlighter.run(&[]);
            SPARE.with_borrow_mut(|spare| spare.insert(std::mem::take(&mut self.language), highlighter));
        }
    }

    fn colour(&mut self, index: usize, text: &str) -> Line {
        let Some(highlighter) = &mut self.highlighter else { return Line::new(Style::PLAIN, text) };
        if text.len() > MAX_LINE_BYTES {
            highlighter.append("");
            return Line::new(Style::PLAIN, text);
        }
        highlighter.append(text);
        highlighter.line(index, text).into_iter().fold(Line::default(), |line, token| match token {
            TokOpt::Some(text, kind) => line.with(style(&kind), &text),
            TokOpt::None(text) => line.with(Style::PLAIN, &text),
        })
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        self.close();
    }
}

fn extension(language: &str) -> &str {
    match language {
        "rust" => "rs",
        "python" | "python3" => "py",
        "javascript" | "jsx" | "mjs" | "node" => "js",
        "typescript" => "ts",
        "shell" | "zsh" | "console" => "sh",
        "csharp" | "c#" => "cs",
        "golang" => "go",
        "kotlin" => "kt",
        "haskell" => "hs",
        "jsonc" | "jsonl" => "json",
        "scss" => "css",
        "svg" => "xml",
        "patch" => "diff",
        other => other,
    }
}

fn style(kind: &str) -> Style {
    match kind {
        "comment" => Style::FAINT,
        "keyword" | "tag" => Style::MAGENTA,
        "string" | "character" | "insertion" => Style::GREEN,
        "digit" | "boolean" | "attribute" => Style::YELLOW,
        "function" | "macro" | "key" => Style::BLUE,
        "struct" | "table" | "header" | "heading" => Style::CYAN,
        "deletion" => Style::RED,
        _ => Style::PLAIN,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chat::line::texts;

    #[test]
    fn a_block_inherits_nothing_from_the_one_before() {
        let first = Code::new("rust").line(0, "fn main() {}");
        Code::new("rust").line(0, "/* never closed");
        assert_eq!(Code::new("rust").line(0, "fn main() {}"), first);
    }

    #[test]
    fn colouring_never_changes_the_text() {
        let parts: Vec<_> =
            r##"" ' ` """ /* */ // # ${ { } ( ) \ f" r#" <a > <!-- -- $x 1.5 if é 日本 = : [ ] *"##
                .split(' ')
                .chain([" ", "\t"])
                .collect();
        let mut rng = fastrand::Rng::with_seed(1);
        for language in ["rust", "python", "ts", "sh", "html", "yaml", "md", "ruby"] {
            for _ in 0..10 {
                let mut code = Code::new(language);
                for index in 0..20 {
                    let text: String =
                        (0..rng.usize(..10)).map(|_| parts[rng.usize(..parts.len())]).collect();
                    assert_eq!(texts(&[code.line(index, &text)]), [visible(&text).trim_end()], "{language}");
                }
            }
        }
    }
}
