//! No reply makes the parser panic, invent content, or run the inside of a block that was cut off.

#![no_main]

use lair_relay::read_reply;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes).replace('\r', "");
    let calls = read_reply(&text);
    assert_eq!(calls, read_reply(&text.replace('\n', "\r\n")));

    let lower = text.to_lowercase();
    // JSON has escapes of its own.
    if !lower.contains("tool") {
        let contents = calls.iter().flatten().filter_map(|call| call.text("content"));
        assert!(contents.flat_map(str::lines).all(|line| text.contains(line)));
    }
    if !lower.contains("create") {
        let cut_off = read_reply(&format!("[CREATE_FILE path=\"a\"]\n{text}"));
        assert!(cut_off.is_ok_and(|calls| calls.iter().all(|call| call.malformed.is_some())));
    }
});
