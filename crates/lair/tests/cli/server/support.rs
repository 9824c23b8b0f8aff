//! A running server, and small HTTP and WebSocket clients for it.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    ops::Deref,
    process::Command,
    time::Duration,
};

use lair_testkit::{Model, Step, json, wait_for};
use serde_json::Value;
use tungstenite::{HandshakeError, Message, WebSocket, client::IntoClientRequest, http::HeaderName};

use crate::support::{Lair, Running};

pub const TOKEN: &str = "operators-token-5d1e";
/// Settings that make the token `guest`.
pub const GUEST: &str = "server.tokens.guest.token = 'guest'\n";
const PATIENCE: Duration = Duration::from_secs(60);

/// It derefs to the operator's client.
pub struct Server {
    pub process: Running,
    pub lair: Lair,
    pub model: Model,
    operator: Client,
}

impl Deref for Server {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.operator
    }
}

impl Server {
    /// With these settings, and a model that answers with `steps`.
    pub fn start(settings: &str, steps: impl IntoIterator<Item = Step>) -> Self {
        let mut lair = Lair::new();
        lair.configure(settings);
        lair.set_env("LAIR_TOKEN", TOKEN);
        Self::of(lair, Model::new(steps), &[])
    }

    pub fn of(lair: Lair, model: Model, flags: &[&str]) -> Self {
        let mut command = lair.on(&model, &["serve", "--port", "0"]);
        command.args(flags);
        Self::launch(lair, model, command)
    }

    /// With no flag for the model: the settings must point at it.
    pub fn as_configured(lair: Lair, model: Model) -> Self {
        let command = lair.with_args(&["serve", "--port", "0"]);
        Self::launch(lair, model, command)
    }

    fn launch(lair: Lair, model: Model, mut command: Command) -> Self {
        let path = lair.root.join("printed");
        let file = File::create(&path).unwrap();
        let process = Running::spawn(command.stderr(file.try_clone().unwrap()).stdout(file));
        let printed = || fs::read_to_string(&path).unwrap();
        wait_for("the server's address", || printed().contains("Ctrl-C") || printed().contains("error"));
        let printed = printed();
        let url = printed.lines().find_map(|line| line.strip_prefix("http://127.0.0.1:")).expect(&printed);
        let (port, query) = url.split_once('/').unwrap();
        let anonymous = Client { port: port.parse().unwrap(), headers: Vec::new() };
        Self {
            operator: anonymous.bearing(query.strip_prefix("?token=").unwrap_or(TOKEN)),
            process,
            lair,
            model,
        }
    }

    /// Kills it, and starts another on the same home and model.
    pub fn restart(self) -> Self {
        drop(self.process);
        Self::of(self.lair, self.model, &[])
    }

    /// Its standard output and error.
    pub fn printed(&self) -> String {
        self.lair.read("../printed")
    }
}

#[derive(Clone)]
pub struct Client {
    pub port: u16,
    headers: Vec<(String, String)>,
}

pub struct Reply {
    pub status: u16,
    /// In lower case.
    pub head: String,
    pub exact_head: String,
    pub body: String,
}

impl Client {
    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut client = self.without(name);
        client.headers.push((name.to_owned(), value.to_owned()));
        client
    }

    pub fn without(&self, name: &str) -> Self {
        Self { headers: self.headers.iter().filter(|(known, _)| known != name).cloned().collect(), ..*self }
    }

    pub fn bearing(&self, token: &str) -> Self {
        self.with("authorization", &format!("Bearer {token}"))
    }

    pub fn anonymous(&self) -> Self {
        self.without("authorization")
    }

    pub fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    /// Sends a request, and reads the head of its reply. A path without a leading slash is under `/api/v1/`.
    pub fn open(&self, method: &str, path: &str, body: &str) -> (Reply, BufReader<TcpStream>) {
        let mut headers: String =
            self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        if !self.headers.iter().any(|(name, _)| name == "host") {
            headers += &format!("host: 127.0.0.1:{}\r\n", self.port);
        }
        // HTTP/1.0 has no chunks.
        let (path, length, mut stream) = (whole(path), body.len(), self.connect());
        let request = format!("{method} {path} HTTP/1.0\r\n{headers}content-length: {length}\r\n\r\n{body}");
        stream.write_all(request.as_bytes()).unwrap();
        let mut reader = BufReader::new(stream);
        let lines = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let exact_head = lines.collect::<Vec<_>>().join("\n");
        let head = exact_head.to_lowercase();
        (Reply { status: head[9..12].parse().unwrap(), head, exact_head, body: String::new() }, reader)
    }

    pub fn request(&self, method: &str, path: &str, body: impl ToString) -> Reply {
        let (mut reply, mut rest) = self.open(method, path, &body.to_string());
        rest.read_to_string(&mut reply.body).unwrap();
        reply
    }

    pub fn get(&self, path: &str) -> Reply {
        self.request("GET", path, "")
    }

    pub fn post(&self, path: &str, body: Value) -> Reply {
        self.request("POST", path, body)
    }

    /// The error is the status of a refusal.
    pub fn socket(&self, path: &str) -> Result<Socket, u16> {
        let mut request =
            format!("ws://127.0.0.1:{}{}", self.port, whole(path)).into_client_request().unwrap();
        for (name, value) in &self.headers {
            request.headers_mut().insert(name.parse::<HeaderName>().unwrap(), value.parse().unwrap());
        }
        match tungstenite::client(request, self.connect()) {
            Ok((socket, _)) => Ok(Socket(socket)),
            Err(HandshakeError::Failure(tungstenite::Error::Http(reply))) => Err(reply.status().as_u16()),
            Err(error) => panic!("{error}"),
        }
    }

    /// A new session, which is being watched.
    #[track_caller]
    pub fn session(&self, fields: Value) -> Session {
        self.watch(self.post("sessions", fields).is(201).json()["id"].as_str().unwrap(), 0)
    }

    pub fn watch(&self, id: &str, after: u64) -> Session {
        let mut socket = self.socket("ws?changes=false").unwrap();
        socket.send(json!({"type": "watch", "session_id": id, "after": after}));
        Session { id: id.to_owned(), client: self.clone(), socket, seen: Vec::new() }
    }
}

fn whole(path: &str) -> String {
    if path.starts_with('/') { path.to_owned() } else { format!("/api/v1/{path}") }
}

impl Reply {
    #[track_caller]
    pub fn is(&self, status: u16) -> &Self {
        assert_eq!(self.status, status, "{}", self.body);
        self
    }

    /// Returns the message.
    #[track_caller]
    pub fn refuses(&self, status: u16, code: &str) -> String {
        assert_eq!(self.is(status).json()["code"], code, "{}", self.body);
        self.json()["error"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).expect(&self.body)
    }

    /// The item of a list that has this `name`.
    #[track_caller]
    pub fn named(&self, name: &str) -> Value {
        let list = self.is(200).json();
        list.as_array().unwrap().iter().find(|item| item["name"] == name).expect(&self.body).clone()
    }
}

pub struct Socket(pub WebSocket<TcpStream>);

impl Socket {
    pub fn send(&mut self, frame: impl ToString) {
        self.0.send(Message::text(frame.to_string())).unwrap();
    }

    /// `None` once it is closed.
    #[track_caller]
    pub fn receive(&mut self) -> Option<Value> {
        loop {
            match self.0.read().unwrap() {
                Message::Text(text) => return Some(serde_json::from_str(&text).unwrap()),
                Message::Close(_) => return None,
                // The server pings only after a long silence.
                Message::Ping(_) => panic!("no frame came"),
                _ => {}
            }
        }
    }

    #[track_caller]
    pub fn until(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        std::iter::from_fn(|| self.receive()).find(is_wanted).expect("the socket closed")
    }
}

pub struct Session {
    pub id: String,
    pub client: Client,
    pub socket: Socket,
    /// The events that have been read.
    pub seen: Vec<Value>,
}

impl Session {
    pub fn path(&self, rest: &str) -> String {
        format!("sessions/{}/{rest}", self.id).trim_end_matches('/').to_owned()
    }

    pub fn post(&self, route: &str, body: Value) -> Reply {
        self.client.post(&self.path(route), body)
    }

    pub fn view(&self) -> Value {
        self.client.get(&self.path("")).is(200).json()
    }

    #[track_caller]
    pub fn say(&mut self, text: &str) -> &mut Self {
        self.post("messages", json!({"text": text})).is(202);
        self
    }

    pub fn answer(&self, request: &Value, answer: Value) -> Reply {
        self.post("answers", json!({"request_id": request["request_id"], "answer": answer}))
    }

    /// The next event of this type.
    #[track_caller]
    pub fn until(&mut self, kind: &str) -> Value {
        loop {
            let frame = self.socket.receive().expect("the socket closed");
            assert_eq!(frame["type"], "event", "{frame}");
            self.seen.push(frame["event"].clone());
            match frame["event"]["type"].as_str().unwrap() {
                found if found == kind => return frame["event"].clone(),
                "turn_finished" => panic!("the turn ended with no {kind}: {frame}"),
                _ => {}
            }
        }
    }

    /// The answer of a turn that must end well.
    #[track_caller]
    pub fn finish(&mut self) -> String {
        let end = self.until("turn_finished");
        assert_eq!(end["reason"], "done", "{end}");
        end["text"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn until_state(&self, state: &str) {
        wait_for(state, || self.view()["state"] == state);
    }
}
