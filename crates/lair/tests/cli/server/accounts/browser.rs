//! Signing in as a browser does. `web/test` does it with a real one.

use lair_testkit::{Model, json, status};

use crate::{
    server::support::{Client, Reply, Server},
    support::assert_has,
};

fn start(settings: &str) -> (Server, Model) {
    let github = Model::new([])
        .route("/access_token", status(200, json!({"access_token": "t", "token_type": "bearer"})))
        .route("/user", status(200, json!({"id": 7, "login": "octocat"})));
    let app = format!("github = {{client_id = 'id', client_secret = 'hush', url = '{}'}}", github.url());
    (Server::start(&format!("[accounts]\n{app}\n{settings}"), []), github)
}

fn header<'a>(reply: &'a Reply, name: &str) -> &'a str {
    reply.exact_head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).expect(name)
}

/// A browser that has the reply's first cookie.
fn keeping(server: &Server, reply: &Reply) -> Client {
    let cookie = header(reply, "set-cookie").split(';').next().unwrap();
    server.anonymous().with("cookie", &format!("other=1; {cookie}"))
}

fn sign_in(server: &Server) -> Reply {
    let begun = server.anonymous().get("/auth/github");
    let state = header(begun.is(303), "location").split('&').find(|pair| pair.starts_with("state=")).unwrap();
    keeping(server, &begun).get(&format!("/auth/github/callback?code=c&{state}"))
}

#[test]
fn a_cookie_works_only_from_the_servers_own_pages_until_sign_out() {
    let (server, _github) = start("public_url = 'https://lair.example'\nallow = ['*']");
    let finished = sign_in(&server);
    assert_eq!(header(finished.is(303), "location"), "/");
    for part in ["__Host-lair_login=", "Max-Age=2592000", "HttpOnly", "SameSite=Lax", "Secure"] {
        assert_has(header(&finished, "set-cookie"), part);
    }

    let server = server.restart();
    let browser = keeping(&server, &finished).with("host", "lair.example");
    let page = browser.with("origin", "https://lair.example");
    assert_eq!(page.session(json!({})).view()["owner"], "user:github:7");
    for origin in ["https://other.example", "https://sub.lair.example", "http://127.0.0.1:1", "null"] {
        let other = browser.with("origin", origin);
        other.post("sessions", json!({})).refuses(403, "FOREIGN_ORIGIN");
        other.post("/auth/sign-out", json!({})).refuses(403, "FOREIGN_ORIGIN");
        assert_eq!(other.socket("ws").err(), Some(403));
    }
    page.bearing("wrong").get("me").refuses(401, "UNAUTHORIZED");
    let mut second_tab = page.socket("ws").unwrap();
    page.post("/auth/sign-out", json!({})).is(204);
    assert_eq!(second_tab.receive(), None);
    assert_has(header(&page.get("/auth/github?switch=true"), "location"), "prompt=select_account");
    page.get("me").refuses(401, "UNAUTHORIZED");
}

#[test]
fn a_failed_sign_in_leads_back_to_the_page_with_its_cause() {
    let (server, _github) = start("allow = ['@other']");
    let unasked = server.anonymous().get("/auth/github/callback?code=c&state=s");
    for (reply, cause) in [(unasked, "another browser"), (sign_in(&server), "@octocat is not on")] {
        assert_eq!(header(reply.is(303), "location"), "/");
        let browser = keeping(&server, &reply);
        assert_has(browser.get("/auth/methods").json()["problem"].as_str().unwrap(), cause);
        browser.get("me").refuses(401, "UNAUTHORIZED");
    }
    assert_eq!(server.get("users").json()["users"], json!([]));
}
