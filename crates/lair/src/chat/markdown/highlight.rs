//! Colour for fenced code. A language's rules are compiled when its first block appears.

use synoptic::{Highlighter, TokOpt};

use crate::chat::line::{Line, Style, visible};

/// Beyond these, code is data, and colouring it would only slow the screen down.
const MAX_LINES: usize = 2_000;
const MAX_LINE_BYTES: usize = 500;

/// One block. Each of its lines is coloured once, however often the block is drawn.
pub struct Code {
    highlighter: Option<Highlighter>,
    lines: Vec<Line>,
}

impl Code {
    pub fn new(info: &str) -> Self {
        let language = info.split([' ', ',', ':', '{']).next().unwrap_or_default().to_lowercase();
        Self { highlighter: synoptic::from_extension(extension(&language), 4), lines: Vec::new() }
    }

    /// Line `index`, which must be whole. Lines are first asked for in order.
    pub fn line(&mut self, index: usize, text: &str) -> Line {
        if index == self.lines.len() && index < MAX_LINES {
            let line = self.colour(index, &visible(text));
            self.lines.push(line);
        }
        self.lines.get(index).cloned().unwrap_or_else(|| Line::new(Style::PLAIN, text))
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
