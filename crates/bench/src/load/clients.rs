//! The two ways of reading one reply.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use lair_testkit::json;
use serde::Deserialize;
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
    time::timeout,
};
use tokio_tungstenite::{
    WebSocketStream, client_async_with_config,
    tungstenite::{Message, protocol::WebSocketConfig},
};

use super::{TOKEN, model::Reading};

const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Deserialize)]
struct Frame<'a> {
    #[serde(borrow)]
    event: Event<'a>,
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    seq: Option<u64>,
    text: Option<String>,
    reason: Option<String>,
}

pub async fn read_model(port: u16) -> Vec<u64> {
    let (mut reading, mut lines) =
        (Reading::default(), post(port, "/v1/chat/completions", json!({})).await.lines());
    while let Some(line) = in_time(lines.next_line()).await.expect("a line") {
        let chunk: Value = serde_json::from_str(line.trim_start_matches("data: ")).unwrap_or_default();
        reading.add(chunk["choices"][0]["delta"]["content"].as_str().unwrap_or_default());
    }
    reading.finish()
}

/// Makes a session in a workspace of its own, and watches its turn on a socket of its own.
pub async fn read_session(port: u16, number: usize) -> Vec<u64> {
    let session =
        call(port, "/api/v1/sessions", json!({"workspace": format!("w{number}")}), "201 Created").await;
    let session: Value = serde_json::from_str(&session).expect("a session");
    let id = session["id"].as_str().expect("a session's id");
    let url = format!("ws://127.0.0.1:{port}/api/v1/ws?changes=false&token={TOKEN}");
    let small = WebSocketConfig::default().read_buffer_size(8192);
    let (mut socket, _) =
        in_time(client_async_with_config(url, connect(port).await, Some(small))).await.expect("a socket");
    socket
        .send(Message::text(json!({"type": "watch", "session_id": id}).to_string()))
        .await
        .expect("a watch");
    call(port, &format!("/api/v1/sessions/{id}/messages"), json!({"text": "go"}), "202 Accepted").await;
    read_turn(socket).await
}

async fn read_turn(mut socket: WebSocketStream<TcpStream>) -> Vec<u64> {
    let (mut reading, mut last_seq) = (Reading::default(), 0);
    loop {
        let Message::Text(frame) = in_time(socket.next()).await.expect("an open socket").expect("a frame")
        else {
            continue;
        };
        let Frame { event } = serde_json::from_str(&frame).unwrap_or_else(|_| panic!("no event: {frame}"));
        if let Some(seq) = event.seq {
            last_seq += 1;
            assert_eq!(seq, last_seq, "the order of stored events");
        }
        match event.kind {
            "text_delta" => reading.add(&event.text.unwrap_or_default()),
            "turn_finished" if event.reason.as_deref() == Some("done") => return reading.finish(),
            "turn_finished" => panic!("the turn failed: {frame}"),
            _ => {}
        }
    }
}

async fn in_time<T>(read: impl Future<Output = T>) -> T {
    timeout(PATIENCE, read).await.expect("an answer in time")
}

async fn connect(port: u16) -> TcpStream {
    TcpStream::connect(("127.0.0.1", port)).await.expect("a connection")
}

/// The body of a request that must get `status`.
async fn call(port: u16, path: &str, body: Value, status: &str) -> String {
    let mut answer = String::new();
    in_time(post(port, path, body).await.read_to_string(&mut answer)).await.expect("an answer");
    let (_, body) = answer.split_once("\r\n\r\n").expect("a head");
    assert!(answer.starts_with(&format!("HTTP/1.1 {status}\r\n")), "{path} failed: {answer}");
    body.to_owned()
}

/// The answer, its head included.
async fn post(port: u16, path: &str, body: Value) -> BufReader<TcpStream> {
    let (mut stream, body) = (connect(port).await, body.to_string());
    let head =
        format!("host: localhost\r\nauthorization: Bearer {TOKEN}\r\nconnection: close\r\ncontent-length");
    let request = format!("POST {path} HTTP/1.1\r\n{head}: {}\r\n\r\n{body}", body.len());
    stream.write_all(request.as_bytes()).await.expect("a request");
    BufReader::new(stream)
}
