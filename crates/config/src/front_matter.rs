//! The YAML block that may open a Markdown file.

use serde_json::{Map, Value};

pub(crate) struct Document<'a> {
    fields: Map<String, Value>,
    pub body: &'a str,
}

impl<'a> Document<'a> {
    /// Text with no front matter is all body.
    pub fn parse(text: &'a str) -> Self {
        let (header, body) = split(text.trim_start()).unwrap_or(("", text));
        let fields = serde_saphyr::from_str(header).unwrap_or_else(|_| read_lines(header));
        Self { fields, body: body.trim() }
    }

    pub fn text(&self, field: &str) -> Option<&str> {
        self.fields.get(field)?.as_str().map(str::trim)
    }
}

fn split(text: &str) -> Option<(&str, &str)> {
    let is_fence = |line: &str| line.trim_end() == "---";
    let (_, rest) = text.split_once('\n').filter(|(first, _)| is_fence(first))?;
    let length = rest.split_inclusive('\n').take_while(|line| !is_fence(line)).map(str::len).sum();
    let (header, tail) = rest.split_at(length);
    Some((header, tail.strip_prefix("---")?))
}

/// For headers that are not quite YAML, such as `description: Deploy: staging first`.
fn read_lines(header: &str) -> Map<String, Value> {
    let fields = header.lines().filter_map(|line| line.split_once(':'));
    fields.map(|(name, value)| (name.to_owned(), value.trim().trim_matches(['"', '\'']).into())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_yaml_and_leaves_later_rules_in_the_body() {
        let document = Document::parse("---\ndescription: >\n  Two\n  lines\n--- \nOne\n---\nTwo\n");
        assert_eq!((document.text("description"), document.body), (Some("Two lines"), "One\n---\nTwo"));
    }

    #[test]
    fn reads_a_header_that_is_not_quite_yaml() {
        let document = Document::parse("---\nname: 'ship'\ndescription: Deploy: staging first\n---\nGo");
        assert_eq!(document.text("name"), Some("ship"));
        assert_eq!(document.text("description"), Some("Deploy: staging first"));
    }

    #[test]
    fn text_without_a_closed_header_is_all_body() {
        for text in ["# Title\nname: x", "---\nname: x", "---", ""] {
            let document = Document::parse(text);
            assert_eq!((document.text("name"), document.body), (None, text));
        }
    }
}
