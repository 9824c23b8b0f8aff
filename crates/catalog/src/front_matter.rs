//! The YAML block that may open a Markdown file.

use lair_config::loose::{boolean, one_or_many, scalar};
use serde_json::{Map, Value};

pub(crate) struct Document<'a> {
    /// By their [`plain`] names.
    fields: Map<String, Value>,
    /// The front matter as it was written, if there is any.
    pub header: Option<&'a str>,
    /// Whether the header is not valid YAML, and was read one field at a time.
    pub is_loose: bool,
    pub body: &'a str,
}

impl<'a> Document<'a> {
    /// Text with no front matter is all body.
    pub fn parse(text: &'a str) -> Self {
        let Some((header, body)) = split(text.trim_start()) else {
            return Self { fields: Map::new(), header: None, is_loose: false, body: text.trim() };
        };
        let strict = read_yaml(header);
        // Claude Code's own documents write `argument-hint: [ticket] [priority]`, so that alone draws no remark.
        let others = || {
            header.lines().filter(|line| !line.starts_with("argument-hint:")).collect::<Vec<_>>().join("\n")
        };
        let is_loose = strict.is_none() && !others().trim().is_empty() && read_yaml(&others()).is_none();
        let mut fields = Map::new();
        for (name, value) in strict.unwrap_or_else(|| read_fields(header)) {
            // A field that is given twice becomes null, since it is unclear which value was meant.
            fields.entry(plain(&name)).and_modify(|earlier| *earlier = Value::Null).or_insert(value);
        }
        Self { fields, header: Some(header), is_loose, body: body.trim() }
    }

    /// `disallowed_tools` also finds `disallowedTools` and `Disallowed-Tools`.
    pub fn get(&self, field: &str) -> Option<&Value> {
        self.fields.get(&plain(field))
    }

    pub fn text(&self, field: &str) -> Option<String> {
        scalar(self.get(field)?).filter(|text| !text.is_empty())
    }

    pub fn flag(&self, field: &str) -> Option<bool> {
        boolean(&self.text(field)?)
    }

    /// The `name` field, else `fallback`, as something that can be typed after `--agent` or a slash.
    pub fn name(&self, fallback: &str) -> Result<String, String> {
        let given = self.text("name").and_then(|name| usable_name(&name));
        given.or_else(|| usable_name(fallback)).ok_or_else(|| "it has no usable name".to_owned())
    }

    /// The `description` field, else the body's first paragraph, else its title. It is one line.
    pub fn description(&self) -> String {
        const MAX_BYTES: usize = 1024;
        let is_prose = |line: &&str| !line.trim().is_empty() && !line.starts_with('#');
        let text = self.text("description").unwrap_or_else(|| {
            let lines = self.body.lines().skip_while(|line| !is_prose(line)).take_while(is_prose);
            let title = self.body.lines().next().unwrap_or_default().trim_start_matches('#');
            Some(lines.collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty()).unwrap_or(title.into())
        });
        text[..text.floor_char_boundary(MAX_BYTES)].split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// What the file's author should know about its header.
    pub fn remarks(&self) -> Vec<String> {
        let remark = match self.header {
            Some(_) if self.is_loose => {
                "its front matter is not valid YAML, so it was read field by field. Quote values that hold `: `"
            }
            None if self.body.starts_with("---") => {
                "its front matter has no closing `---`, so it counts as text"
            }
            _ => return Vec::new(),
        };
        vec![remark.to_owned()]
    }
}

/// The items of a list, or of one text with commas or spaces between them. Brackets keep an item together.
pub(crate) fn items(value: &Value) -> Option<Vec<String>> {
    let texts: Vec<_> = one_or_many(value).iter().map(scalar).collect::<Option<_>>()?;
    // YAML splits `[Bash(a, b)]` at the comma.
    let text = texts.join(",");
    let mut depth = 0;
    let is_gap = |letter: char| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth <= 0 && (letter == ',' || letter == ';' || letter.is_whitespace())
    };
    let items = text.split(is_gap).map(|item| item.trim_matches(['"', '\'']));
    Some(items.filter(|item| !item.is_empty()).map(str::to_owned).collect())
}

pub(crate) fn plain(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn usable_name(text: &str) -> Option<String> {
    let words: Vec<_> = text.split_whitespace().collect();
    let name = if words.len() > 1 { words.join("-").to_lowercase() } else { words.concat() };
    let is_usable = name.chars().all(|letter| letter.is_alphanumeric() || "-_.:+#".contains(letter));
    (is_usable && name.starts_with(char::is_alphanumeric) && name.chars().count() <= 64).then_some(name)
}

fn split(text: &str) -> Option<(&str, &str)> {
    let is_fence = |line: &str| line.trim_end() == "---";
    let (_, rest) = text.split_once('\n').filter(|(first, _)| is_fence(first))?;
    let length = rest.split_inclusive('\n').take_while(|line| !is_fence(line)).map(str::len).sum();
    let (header, tail) = rest.split_at(length);
    Some((header, tail.strip_prefix("---")?))
}

fn read_yaml(text: &str) -> Option<Vec<(String, Value)>> {
    // Else the choices `[yes, no]` would turn into `true` and `false`.
    let options = serde_saphyr::options! { strict_booleans: true };
    let fields: Option<Map<String, Value>> = serde_saphyr::from_str_with_options(text, options).ok()?;
    Some(fields.unwrap_or_default().into_iter().collect())
}

/// For headers that are not quite YAML, such as `description: Deploy: staging first`. Only a field that is itself
/// at fault becomes plain text, so the lists beside it stay lists.
fn read_fields(header: &str) -> Vec<(String, Value)> {
    let mut fields: Vec<String> = Vec::new();
    // YAML does not accept tabs or no-break spaces as indentation, but editors and web pages put them there.
    for line in header.replace('\t', "  ").replace('\u{a0}', " ").lines() {
        let begins_field = line.contains(':') && !line.starts_with([' ', '-', '#']);
        match fields.last_mut() {
            Some(field) if !begins_field => *field += &format!("\n{}", quote_description(line)),
            _ => fields.push(line.to_owned()),
        }
    }
    let as_text = |field: &str| {
        let (name, value) = field.split_once(':')?;
        Some(vec![(name.to_owned(), unquoted(value.trim()).into())])
    };
    let read = |field: &String| read_yaml(field).or_else(|| as_text(field));
    fields.iter().filter_map(read).flatten().collect()
}

/// The same fault within a list or table, such as `parameters`, must not turn all of that into text.
fn quote_description(line: &str) -> String {
    match line.split_once(": ") {
        Some((name, value))
            if plain(name) == "description" && read_yaml(&format!("it: {value}")).is_none() =>
        {
            format!("{name}: {}", Value::from(unquoted(value.trim())))
        }
        _ => line.to_owned(),
    }
}

fn unquoted(text: &str) -> &str {
    ['"', '\''].iter().find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn reads_yaml_and_leaves_later_rules_in_the_body() {
        let document = Document::parse("---\ndescription: >\n  Two\n  lines\n--- \nOne\n---\nTwo\n");
        assert_eq!((document.description().as_str(), document.body), ("Two lines", "One\n---\nTwo"));
        assert!(document.remarks().is_empty() && Document::parse("---\n---\nGo").remarks().is_empty());
    }

    #[test]
    fn one_faulty_field_leaves_the_others_as_they_are() {
        let document = Document::parse(
            "---\nname: 'ship'\ndescription: Deploy: staging first\nargument-hint: [a] [b]\ntools:\n\t- Read\n---\nGo",
        );
        assert_eq!(document.name("file").unwrap(), "ship");
        assert_eq!(document.description(), "Deploy: staging first");
        assert_eq!(document.text("argument_hint").unwrap(), "[a] [b]");
        assert_eq!((document.get("tools"), document.is_loose), (Some(&json!(["Read"])), true));
    }

    #[test]
    fn text_without_a_closed_header_is_all_body() {
        for text in ["# Title\nname: x", "---\nname: x", "---", ""] {
            let document = Document::parse(text);
            assert_eq!((document.text("name"), document.body), (None, text));
        }
    }

    #[test]
    fn a_list_may_be_written_in_any_of_the_usual_ways() {
        for value in [json!("A, B(x, y z)"), json!("A B(x, y z)"), json!(["A", "B(x, y z)"])] {
            assert_eq!(items(&value).unwrap(), ["A", "B(x, y z)"]);
        }
    }
}
