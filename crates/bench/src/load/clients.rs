//! The two ways of reading one reply.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpStream,
    time::Duration,
};

use lair_testkit::json;
use serde_json::Value;
use tungstenite::{Message, client::client_with_config, protocol::WebSocketConfig};

use super::{TOKEN, model::Reading};

pub fn read_model(port: u16) -> Vec<u64> {
    let mut reading = Reading::default();
    for line in post(port, "/v1/chat/completions", json!({})) {
        let chunk: Value = serde_json::from_str(line.trim_start_matches("data: ")).unwrap_or_default();
        reading.add(chunk["choices"][0]["delta"]["content"].as_str().unwrap_or_default());
    }
    reading.finish()
}

/// Makes a session in a workspace of its own, and watches its turn on a socket of its own.
pub fn read_session(port: u16, number: usize) -> Vec<u64> {
    let created = post(port, "/api/v1/sessions", json!({"workspace": format!("w{number}")})).last();
    let session: Value = serde_json::from_str(&created.unwrap_or_default()).expect("a session");
    let id = session["id"].as_str().unwrap_or_else(|| panic!("no session: {session}"));
    let url = format!("ws://127.0.0.1:{port}/api/v1/ws?changes=false&token={TOKEN}");
    let small = WebSocketConfig::default().read_buffer_size(8192);
    let (mut socket, _) = client_with_config(url, connect(port), Some(small)).expect("a socket");
    socket.send(Message::text(json!({"type": "watch", "session_id": id}).to_string())).expect("a watch");
    let status = post(port, &format!("/api/v1/sessions/{id}/messages"), json!({"text": "go"})).next();
    assert_eq!(status.as_deref(), Some("HTTP/1.1 202 Accepted"));

    let (mut reading, mut last_seq) = (Reading::default(), 0);
    loop {
        let Message::Text(frame) = socket.read().expect("a frame") else { continue };
        let event = serde_json::from_str::<Value>(&frame).expect("JSON")["event"].take();
        if let Some(seq) = event["seq"].as_u64() {
            last_seq += 1;
            assert_eq!(seq, last_seq, "the order of stored events");
        }
        match event["type"].as_str() {
            Some("text_delta") => reading.add(event["text"].as_str().unwrap_or_default()),
            Some("turn_finished") if event["reason"] == "done" => return reading.finish(),
            Some("turn_finished") | None => panic!("the turn failed: {frame}"),
            _ => {}
        }
    }
}

fn connect(port: u16) -> TcpStream {
    let stream = TcpStream::connect(("127.0.0.1", port)).expect("a connection");
    stream.set_read_timeout(Some(Duration::from_secs(20))).expect("a timeout");
    stream
}

/// The lines of the answer, its head included.
fn post(port: u16, path: &str, body: Value) -> impl Iterator<Item = String> + use<> {
    let (mut stream, body) = (connect(port), body.to_string());
    let head =
        format!("host: localhost\r\nauthorization: Bearer {TOKEN}\r\nconnection: close\r\ncontent-length");
    let request = format!("POST {path} HTTP/1.1\r\n{head}: {}\r\n\r\n{body}", body.len());
    stream.write_all(request.as_bytes()).expect("a request");
    BufReader::new(stream).lines().map_while(Result::ok)
}
