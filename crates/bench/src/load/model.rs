//! A model whose every delta holds its number, and the time at which it was sent.

use std::{
    io,
    sync::{LazyLock, mpsc},
    thread,
    time::Duration,
};

use lair_testkit::{chat_chunk, json, sse};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpSocket, TcpStream},
    time::{Instant, sleep_until},
};

const DELTAS: u32 = 600;
const PAUSE: Duration = Duration::from_millis(50);

static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

/// Returns its port.
pub fn start() -> u16 {
    let (tell, port) = mpsc::channel();
    thread::spawn(move || {
        super::block_on(async {
            let listener = listen().expect("a port");
            tell.send(listener.local_addr().expect("the port").port()).expect("a listener");
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(answer(BufReader::new(stream)));
            }
        })
    });
    port.recv().expect("the model's port")
}

/// The usual backlog is shorter than the crowd.
fn listen() -> io::Result<TcpListener> {
    let socket = TcpSocket::new_v4()?;
    socket.bind(([127, 0, 0, 1], 0).into())?;
    socket.listen(4096)
}

async fn answer(mut stream: BufReader<TcpStream>) -> io::Result<()> {
    stream.get_ref().set_nodelay(true)?;
    if !read_request(&mut stream).await?.starts_with("POST /v1/chat/completions") {
        return stream.write_all(b"HTTP/1.1 404 Not Found\r\nconnection: close\r\n\r\n").await;
    }
    stream
        .write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n")
        .await?;
    let chunk = sse([chat_chunk(json!({"content": "TEXT"}), None)]);
    let (before, after) = chunk.split_once("TEXT").expect("a place for the text");
    let began = Instant::now();
    for number in 0..DELTAS {
        sleep_until(began + PAUSE * (number + 1)).await;
        let delta = format!("{before}{number}@{} {after}", EPOCH.elapsed().as_micros());
        stream.write_all(delta.as_bytes()).await?;
    }
    stream.write_all((sse([chat_chunk(json!({}), Some("stop"))]) + "data: [DONE]\n\n").as_bytes()).await
}

/// Returns its head.
async fn read_request(stream: &mut BufReader<TcpStream>) -> io::Result<String> {
    let mut head = String::new();
    while stream.read_line(&mut head).await? > "\r\n".len() {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    tokio::io::copy(&mut stream.take(length.unwrap_or(0)), &mut tokio::io::sink()).await?;
    Ok(head)
}

/// What one client has read. It panics if a delta is lost, repeated or out of order.
#[derive(Default)]
pub struct Reading {
    delays: Vec<u64>,
}

impl Reading {
    pub fn add(&mut self, text: &str) {
        for (number, sent) in text.split_whitespace().filter_map(|delta| delta.split_once('@')) {
            assert_eq!(number.parse(), Ok(self.delays.len()), "the order of deltas");
            self.delays.push(EPOCH.elapsed().as_micros() as u64 - sent.parse::<u64>().expect("a time"));
        }
    }

    /// Each delta's delay in microseconds.
    pub fn finish(self) -> Vec<u64> {
        assert_eq!(self.delays.len(), DELTAS as usize, "the number of deltas");
        self.delays
    }
}
