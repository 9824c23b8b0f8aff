//! Has today's lair put something in every table that it has.

use lair_testkit::{Model, call, json, say, shell, status, with};

use crate::{
    command_tools::stand_in,
    server::support::{Client, Reply, Server},
    support::{Lair, Run},
    team,
};

pub struct Written {
    pub lair: Lair,
    /// That of a browser which is signed in.
    pub cookie: String,
}

pub fn write_everything() -> Written {
    let mut lair = Lair::new();
    stand_in(&mut lair, "nmap", "echo '22/tcp open'");
    lair.write("note.txt", "heron\n");
    lair.write("old.txt", "gone soon\n");
    lair.commit_all();
    run_a_team(&lair);
    assess(&lair);

    let services = services();
    lair.configure(&settings(&services));
    let server = Server::of(lair, dragon_and_tutor(), &[]);
    specify(&server);
    let cookie = sign_in(&server);
    let student = browser(&server, &cookie);
    pay(&student, &services);
    study(&student);
    chat(&student);
    // This adds up what each user has used.
    server.get("users").is(200);

    drop(server.process);
    edit(&server.lair);
    Written { lair: server.lair, cookie }
}

/// Accounts and billing, through `services`.
pub fn settings(services: &Model) -> String {
    let url = services.url();
    format!(
        "models.'vllm/m' = {{input_price = 1000, output_price = 0}}\n\
         [accounts]\nallow = ['*']\ntiers.premium.price = 3\n\
         github = {{client_id = 'id', client_secret = 'hush', url = '{url}'}}\n\
         intasend = {{public_key = 'pk', challenge = 'phrase', url = '{url}'}}"
    )
}

pub fn browser(server: &Server, cookie: &str) -> Client {
    server.anonymous().with("cookie", cookie).with("origin", &format!("http://127.0.0.1:{}", server.port))
}

/// Stands in for GitHub and IntaSend. The checkout's signature carries the order's id to its invoice.
fn services() -> Model {
    let checkout = with(|request| {
        let order = &request.json()["api_ref"];
        status(201, json!({"id": "checkout-1", "url": "https://pay.example/1", "signature": order}))
    });
    let invoice = with(|request| {
        let order = &request.json()["signature"];
        let invoice = json!({"invoice_id": "invoice-1", "state": "COMPLETE", "value": "3.00", "currency": "USD", "api_ref": order});
        status(200, json!({"invoice": invoice}))
    });
    Model::new([])
        .route("/access_token", status(200, json!({"access_token": "t", "token_type": "bearer"})))
        .route("/user", status(200, json!({"id": 7, "login": "student"})))
        .route("/checkout/", checkout)
        .route("/payment/status/", invoice)
}

fn dragon_and_tutor() -> Model {
    let specification = json!({"action": "create", "name": "sums", "content": "Arithmetic in C."});
    let feature = json!({"action": "create", "specification_name": "sums", "feature_name": "Doubling", "description": "Write twice()."});
    Model::new([
        call("manage_specification", specification),
        call("manage_feature", feature),
        say("It is written down."),
        call("listTasks", json!({})).usage(100, 10),
        say("The essay is due.").usage(200, 20),
    ])
}

/// One task lands, one fails its check, and one is blocked by that.
fn run_a_team(lair: &Lair) {
    let mut tasks = team::tasks(&["good", "bad"]);
    tasks.push(team::task("later", json!({"depends_on": ["bad"]})));
    lair.configure("team.attempts = 1");
    Run::of(&mut team::team_run(lair, &team::touching(), &tasks, "! test -e bad")).exits(1);
}

fn assess(lair: &Lair) {
    let finding = json!({"title": "SSH is open", "severity": "low", "target": "127.0.0.1:22", "evidence": "22/tcp open", "remedy": "Close it."});
    let steps = [
        call("nmap_scan", json!({"target": "127.0.0.1", "scan_type": "quick"})),
        call("generate_report", json!({"findings": [finding], "summary": "One port is open."})),
        say("Assessed."),
    ];
    lair.task(steps, &["--agent", "security", "--scope", "127.0.0.1"]).0.exits(0);
}

/// Leaves a choice of model that no turn has taken up.
fn specify(server: &Server) {
    let mut session = server.session(json!({"agent": "dragon"}));
    session.say("Specify sums.").finish();
    server.request("PATCH", &session.path(""), json!({"model": "vllm/next"})).is(200);
}

fn sign_in(server: &Server) -> String {
    let header = |reply: &Reply, name: &str| {
        reply.exact_head.lines().find_map(|line| line.strip_prefix(name)).unwrap().to_owned()
    };
    let cookie = |reply: &Reply| header(reply, "set-cookie: ").split(';').next().unwrap().to_owned();
    let begun = server.anonymous().get("/auth/github");
    let location = header(&begun, "location: ");
    let state = location.split('&').find(|pair| pair.starts_with("state=")).unwrap();
    cookie(&browser(server, &cookie(&begun)).get(&format!("/auth/github/callback?code=c&{state}")))
}

fn pay(student: &Client, services: &Model) {
    student.post("billing/checkout", json!({"tier": "premium"})).is(200);
    let order = services.other_requests().last().unwrap().json()["api_ref"].clone();
    let paid =
        json!({"invoice_id": "invoice-1", "state": "COMPLETE", "api_ref": order, "challenge": "phrase"});
    assert_eq!(student.without("cookie").post("/billing/webhook", paid).json()["result"], "credited");
}

fn study(student: &Client) {
    let preferences = json!({"language": "Swahili", "time_zone": "Africa/Nairobi"});
    student.request("PUT", "study/preferences", preferences).is(200);
    let add =
        |kind, fields| student.post(&format!("study/records/{kind}"), fields).is(201).json()["id"].take();
    let term = add("term", json!({"name": "Autumn", "order": 2}));
    let subject = add("subject", json!({"term_id": term, "name": "Biology", "credits": 4.5}));
    add(
        "class",
        json!({"subject_id": subject, "title": "Cells", "start_date": "2026-09-01T09:00", "summary": "They divide."}),
    );
    add(
        "task",
        json!({"subject_id": subject, "title": "Essay", "due_date": "2027-03-05T17:00", "priority": "high"}),
    );
}

fn chat(student: &Client) {
    let made = student.post("/chats", json!({"context_type": "global"}));
    let id = made.is(201).json()["result"]["id"].as_str().unwrap().to_owned();
    let parts = json!([{"type": "text", "text": "What is due?"}]);
    let message =
        json!({"id": "question-1", "role": "user", "parts": parts, "metadata": {"mode": "DEFAULT"}});
    student.post(&format!("/agents/classmate-agent/{id}"), json!({"messages": [message]})).is(200);
    student.request("PUT", &format!("/chats/{id}"), json!({"is_pinned": true, "is_archived": true})).is(200);
}

/// The newest turn. It changes files with a file tool and with a command.
fn edit(lair: &Lair) {
    let steps = [
        call("edit_file", json!({"file_path": "note.txt", "old_text": "heron", "new_text": "crane"})),
        shell("rm old.txt && mkdir -m 755 nest && ln -s ../note.txt nest/link"),
        say("It is a crane."),
    ];
    let (run, _) = lair.task(steps, &[]);
    assert!(run.exits(0).results().iter().all(|(is_error, _)| !is_error), "{}", run.stdout);
}
