//! Markdown's code fences, which chats put inside blocks as well as around them.

/// A line of three or more backticks or tildes.
struct Fence<'a> {
    marks: &'a str,
    language: &'a str,
}

impl<'a> Fence<'a> {
    fn read(line: &'a str) -> Option<Self> {
        let line = line.trim();
        let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
        let (marks, language) = line.split_at(line.len() - line.trim_start_matches(mark).len());
        (marks.len() >= 3 && !language.contains(mark)).then_some(Self { marks, language })
    }

    fn closes(&self, opening: &Self) -> bool {
        self.language.is_empty() && self.marks.starts_with(opening.marks)
    }
}

pub(super) fn is_fence(line: &str) -> bool {
    Fence::read(line).is_some()
}

/// The lines inside the one fence that encloses all of `lines`, or else all of them. `path` names the file that
/// they are for.
pub(crate) fn unfenced<'a, 'b>(lines: &'a [&'b str], path: Option<&str>) -> &'a [&'b str] {
    let extension =
        path.map(|path| path.rsplit_once('.').map_or("", |(_, extension)| extension).to_lowercase());
    match (extension.as_deref(), enclosed(lines)) {
        (Some("md" | "markdown" | "mdx" | "mdc" | "mdown" | "mkd" | "rmd" | "qmd"), _) | (_, None) => lines,
        // Prose may well begin with one fenced sample and end with another. Code never begins with a fence.
        (Some("" | "txt" | "text" | "rst" | "adoc"), Some((fence, inner))) if ends_early(&fence, inner) => {
            lines
        }
        (_, Some((_, inner))) => inner,
    }
}

fn enclosed<'a, 'b>(lines: &'a [&'b str]) -> Option<(Fence<'b>, &'a [&'b str])> {
    let has_text = |line: &&str| !line.trim().is_empty();
    let [first, inner @ .., last] =
        &lines[lines.iter().position(has_text)?..=lines.iter().rposition(has_text)?]
    else {
        return None;
    };
    let opening = Fence::read(first)?;
    Fence::read(last)?.closes(&opening).then_some((opening, inner))
}

fn ends_early(opening: &Fence, inner: &[&str]) -> bool {
    let mut fences = inner.iter().filter_map(|line| Fence::read(line));
    let step = |depth: usize, fence: Fence| match fence.closes(opening) {
        true => depth.checked_sub(1),
        false => Some(depth + usize::from(fence.marks.starts_with(opening.marks))),
    };
    fences.try_fold(0, step).is_none()
}
