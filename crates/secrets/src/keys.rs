//! Private keys in PEM's armour, also as they look in JSON, in source code and in the output of `grep`.

/// No name in a program is as long as a full line of a key.
const MIN_FULL_LINE_BYTES: usize = 40;
const MIN_LINE_BYTES: usize = 8;
const HEADERS: [&str; 4] = ["Comment: ", "DEK-Info: ", "Proc-Type: ", "Version: "];

/// Remembers between two pieces of text whether a key has begun.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reader {
    pub is_in_key: bool,
    /// Whether a patch has come to a dotenv file.
    pub is_in_dotenv: bool,
    /// The last line was a full one of a key, so a short one is its end, whatever stands before it.
    follows_full_line: bool,
}

impl Reader {
    /// The lines of base64 that belong to a private key.
    pub fn read<'a>(&mut self, text: &'a str) -> Vec<&'a str> {
        let mut found = Vec::new();
        if !self.is_in_key && !text.contains("PRIVATE KEY") {
            return found;
        }
        for line in text.split(['\n', '\r']).flat_map(|line| line.split("\\n")) {
            if let Some(rest) = after_opening(line) {
                // A variable that is printed without quotes has spaces for its line breaks.
                let body = rest.split("-----").next().unwrap_or_default();
                found.extend(
                    body.split(' ')
                        .filter(|word| word.len() >= MIN_LINE_BYTES && base64_at_end(word) == *word),
                );
                *self = Self { is_in_key: !rest.contains("-----END"), follows_full_line: false, ..*self };
            } else if self.is_in_key {
                found.extend(self.read_line(line));
            }
        }
        found.retain(|line| line.contains(char::is_uppercase) && line.contains(char::is_lowercase));
        found
    }

    /// Code that only mentions the opening line goes on with something else, which ends the key.
    fn read_line<'a>(&mut self, line: &'a str) -> Option<&'a str> {
        let line = line
            .trim()
            .trim_end_matches(" +")
            .trim_end_matches("\\r")
            .trim_end_matches(['"', '\'', ',', ' ', '\\']);
        if line.is_empty() || HEADERS.iter().any(|header| line.contains(header)) {
            return None;
        }
        let body = base64_at_end(line);
        let may_be_short = self.follows_full_line || !line.contains([' ', '.']);
        self.follows_full_line = body.len() >= MIN_FULL_LINE_BYTES;
        self.is_in_key = self.follows_full_line || may_be_short && body.len() >= MIN_LINE_BYTES;
        self.is_in_key.then_some(body)
    }
}

fn after_opening(line: &str) -> Option<&str> {
    let (label, rest) = line.split_once("-----BEGIN ")?.1.split_once("-----")?;
    label.contains("PRIVATE KEY").then_some(rest)
}

fn base64_at_end(text: &str) -> &str {
    let before =
        text.trim_end_matches(|letter: char| letter.is_ascii_alphanumeric() || "+/=".contains(letter));
    &text[before.len()..]
}
