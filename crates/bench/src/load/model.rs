//! A model whose every delta holds its number, and the time at which it was sent.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::TcpStream,
    sync::LazyLock,
    thread,
    time::{Duration, Instant},
};

use lair_testkit::{chat_chunk, json, sse};

const DELTAS: u32 = 600;
const PAUSE: Duration = Duration::from_millis(50);

static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

/// Returns its port.
pub fn start() -> u16 {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").expect("a port");
    // The standard library's backlog may be shorter than the crowd.
    rustix::net::listen(&listener, 4096).expect("a longer backlog");
    let port = listener.local_addr().expect("the port").port();
    thread::spawn(move || {
        listener.incoming().flatten().for_each(|stream| drop(thread::spawn(|| answer(stream))))
    });
    port
}

fn answer(mut stream: TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(&stream);
    let head: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    io::copy(&mut reader.take(length.unwrap_or(0)), &mut io::sink())?;
    if !head.first().is_some_and(|line| line.contains("/chat/completions")) {
        return stream.write_all(b"HTTP/1.1 404 Not Found\r\nconnection: close\r\n\r\n");
    }
    stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n")?;
    let began = Instant::now();
    for number in 0..DELTAS {
        thread::sleep((began + PAUSE * (number + 1)).saturating_duration_since(Instant::now()));
        let delta = json!({"content": format!("{number}@{} ", EPOCH.elapsed().as_micros())});
        stream.write_all(sse([chat_chunk(delta, None)]).as_bytes())?;
    }
    stream.write_all((sse([chat_chunk(json!({}), Some("stop"))]) + "data: [DONE]\n\n").as_bytes())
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
