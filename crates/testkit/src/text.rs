//! Fixtures and assertions for text.

/// Panics unless `part` is in `text`, and shows both.
#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// One text, with line feeds, in each of the ways that editors save it.
pub fn saved_forms(text: &str) -> Vec<Vec<u8>> {
    let mut forms = Vec::new();
    for ending in ["\n", "\r\n", "\r"] {
        let text = text.replace('\n', ending);
        forms.push(encoding_rs::WINDOWS_1252.encode(&text).0.into());
        let marked = format!("\u{FEFF}{text}");
        forms.push(marked.encode_utf16().flat_map(u16::to_le_bytes).collect());
        forms.push(marked.encode_utf16().flat_map(u16::to_be_bytes).collect());
        forms.extend([marked.into(), text.into()]);
    }
    forms
}
