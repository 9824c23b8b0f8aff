//! Every route of the router, with every method, tried by those who should get nothing from it.
//!
//! A new route is held to the strictest rule, until it is added to one of the lists here.

use std::io::Read;

use lair_testkit::{call, json, say};
use serde_json::Value;

use super::{user, with_accounts};
use crate::server::support::{Client, Reply, Server, Session};

/// In all that the first user has made.
const PRIVATE: &str = "first-users-secret";

/// These answer with no token.
const PUBLIC: &[&str] =
    &["GET /health", "GET /auth/methods", "POST /auth/sign-out", "GET /billing/return", "GET /ws/exec"];

/// These answer any user, about what is that user's own or is the same for all.
const FOR_USERS: &[&str] = &[
    "POST /api/chat",
    "POST /api/chat/{id}/cancel",
    "GET /api/chat/{id}/messages",
    "GET /api/chat/{id}/stream",
    "GET /api/v1/account",
    "GET /api/v1/agents",
    "GET /api/v1/billing",
    "POST /api/v1/billing/check",
    "POST /api/v1/billing/checkout",
    "GET /api/v1/folders",
    "GET /api/v1/mcp",
    "GET /api/v1/me",
    "GET /api/v1/openapi.json",
    "GET /api/v1/project",
    "GET /api/v1/providers",
    "GET /api/v1/providers/{name}/models",
    "GET /api/v1/search",
    "GET /api/v1/sessions",
    "POST /api/v1/sessions",
    "GET /api/v1/skills",
    "GET /api/v1/study/device",
    "PUT /api/v1/study/device",
    "GET /api/v1/study/modes",
    "GET /api/v1/study/preferences",
    "PUT /api/v1/study/preferences",
    "GET /api/v1/study/records/{kind}",
    "POST /api/v1/study/records/{kind}",
    "GET /api/v1/ws",
    "GET /ws",
    "GET /chats",
    "POST /chats",
];

struct Scene {
    server: Server,
    /// The first user's, waiting for an answer.
    session: Session,
    question: Value,
    /// The id of a study record of theirs.
    term: String,
}

impl Scene {
    fn new() -> Self {
        let settings = "server.request_burst = 100000\n[accounts]\ninternal_key = 'key'\ntiers.pro.price = 1\n\
                        intasend = {public_key = 'pk', challenge = 'phrase', url = 'http://127.0.0.1:1'}";
        let server = with_accounts(settings, [call("ask_user", json!({"question": PRIVATE})), say("Done.")]);
        let mut session = user(&server, "first").session(json!({"title": PRIVATE, "workspace": PRIVATE}));
        let question = session.say(PRIVATE).until("request_opened");
        session.until_state("waiting");
        let term = session.client.post("study/records/term", json!({"name": PRIVATE})).is(201).json();
        Self { term: term["id"].as_str().unwrap().to_owned(), server, session, question }
    }

    /// The template, with what is the first user's in each of its parameters.
    fn path(&self, template: &str) -> String {
        let fill = |part| match part {
            "{user}" => "user:first",
            "{agent}" => "classmate-agent",
            "{kind}" => "term",
            "{id}" if template.contains("/study/records/") => &self.term,
            _ if part.starts_with('{') => &self.session.id,
            _ => part,
        };
        template.split('/').map(fill).collect::<Vec<_>>().join("/")
    }

    /// What each route answers, by `METHOD /template`.
    fn walk(&self, client: &Client) -> Vec<(String, Reply)> {
        let paths = crate::support::route_paths();
        let document = self.server.get("openapi.json").json();
        assert!(document["paths"].as_object().unwrap().keys().all(|path| paths.contains(path)), "{paths:?}");
        let mut replies = Vec::new();
        for template in &paths {
            for method in ["GET", "POST", "PUT", "PATCH", "DELETE"] {
                let query = match template.as_str() {
                    "/api/v1/sessions" => "?all=true",
                    "/api/v1/search" => "?words=secret",
                    _ => "",
                };
                let (mut reply, mut rest) =
                    client.open(method, &(self.path(template) + query), body(template));
                // A stream has no length, and may have no end.
                if reply.head.contains("content-length") {
                    rest.read_to_string(&mut reply.body).unwrap();
                }
                assert!(!reply.body.contains(PRIVATE), "{method} {template}: {}", reply.body);
                replies.push((format!("{method} {template}"), reply));
            }
        }
        replies
    }

    fn assert_untouched(mut self) {
        let view = self.session.view();
        assert_eq!([&view["title"], &view["state"]], [PRIVATE, "waiting"]);
        assert_eq!(
            self.session.client.get(&format!("study/records/term/{}", self.term)).json()["name"],
            PRIVATE
        );
        self.session.answer(&self.question, json!({"kind": "text", "text": "Mine"})).is(202);
        assert_eq!(self.session.finish(), "Done.");
        assert_eq!(self.server.model.request_count(), 2);
    }
}

/// One that the route would act on, where it checks the body before the owner.
fn body(template: &str) -> &'static str {
    match template {
        "/api/v1/study/records/{kind}/{id}" => r#"{"name": "Taken"}"#,
        _ => "{}",
    }
}

/// The routes that did not refuse, and are not in `open`.
fn unrefused(replies: Vec<(String, Reply)>, refusals: &[u16], open: &[&str]) -> Vec<String> {
    for listed in open {
        assert!(replies.iter().any(|(route, _)| route == listed), "there is no route {listed}");
    }
    let wrong = replies
        .iter()
        .filter(|(route, reply)| !refusals.contains(&reply.status) && !open.contains(&&**route));
    wrong.map(|(route, reply)| format!("{route}: {} {}", reply.status, reply.body)).collect()
}

#[test]
fn no_route_serves_a_caller_without_a_good_token() {
    let scene = Scene::new();
    let forged = format!("{}A", super::token("first"));
    for client in [scene.server.anonymous(), scene.server.bearing(&forged)] {
        let mut replies = scene.walk(&client);
        // These are for anyone too, but this server has no way to sign in with a browser.
        replies.retain(|(route, reply)| !(route.starts_with("GET /auth/{method}") && reply.status == 404));
        assert_eq!(unrefused(replies, &[401, 405], PUBLIC), [""; 0]);
    }
    scene.assert_untouched();
}

#[test]
fn no_route_lets_a_second_user_at_what_is_the_first_ones_or_the_operators() {
    let scene = Scene::new();
    let second = user(&scene.server, "second");
    let refusals = [401, 403, 404, 405];
    assert_eq!(unrefused(scene.walk(&second), &refusals, &[PUBLIC, FOR_USERS].concat()), [""; 0]);

    let mut watcher = second.watch(&scene.session.id, 0);
    assert_eq!(watcher.socket.receive().unwrap()["code"], "NOT_FOUND");
    let homes = std::fs::read_dir(scene.server.lair.path("users")).unwrap().map(|home| home.unwrap().path());
    let theirs = homes.map(|home| home.join(PRIVATE)).find(|folder| folder.exists()).expect("the workspace");
    for workspace in [json!(theirs), json!("..")] {
        second.post("sessions", json!({"workspace": workspace})).refuses(403, "FORBIDDEN");
    }
    scene.assert_untouched();
}
