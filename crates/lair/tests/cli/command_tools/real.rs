//! The real programs, in a network namespace that has only a loopback, against servers that the test starts there.

use std::{
    env, fs,
    io::{BufRead, BufReader, ErrorKind, Write},
    net::TcpListener,
    process::Command,
    thread,
};

use lair_testkit::{call, json, with};

use super::{assess, report::finding};
use crate::support::{Lair, Run, assert_has};

const MARK: &str = "LAIR_TEST_IS_ISOLATED";

/// Runs the calling test again in a namespace of its own, and there calls `test`.
fn isolated(test: impl FnOnce()) {
    if env::var_os(MARK).is_some() {
        let routes = fs::read_to_string("/proc/net/route").unwrap();
        assert!(routes.lines().count() <= 1, "this network leads somewhere:\n{routes}");
        return test();
    }
    let mut again = Command::new("unshare");
    again.args(["--map-root-user", "--net", "sh", "-c", r#"ip link set lo up && exec "$@""#, "sh"]);
    again.arg(env::current_exe().unwrap()).args(["--ignored", "--exact", thread::current().name().unwrap()]);
    let run = Run::of(again.env_clear().env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin").env(MARK, "1"));
    assert_has(&run.exits(0).stdout, "1 passed");
}

/// Answers each request with the status line and headers that `answer` gives for its path.
fn serve(port: u16, answer: impl Fn(&str) -> String + Send + 'static) {
    let listener = TcpListener::bind(("127.0.0.1", port)).unwrap();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { continue };
            let _ =
                write!(stream, "HTTP/1.1 {}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n", answer(path));
        }
    });
}

#[test]
#[ignore = "needs nmap, gobuster, unshare and ip"]
fn nmap_and_gobuster_find_a_port_and_a_path_that_reach_the_report() {
    isolated(|| {
        serve(8080, |path| {
            if matches!(path, "/" | "/backup") { "200 OK" } else { "404 Not Found" }.to_owned()
        });
        let lair = Lair::new();
        lair.write("words.txt", "admin\nbackup\nlogin\n");
        // As a model would, this quotes the line that it has just read.
        let record = |title: &'static str, start: &'static str| {
            with(move |request| {
                let result = request.messages().last().unwrap()["content"].as_str().unwrap();
                let line = result
                    .lines()
                    .find(|line| line.trim_start_matches('/').starts_with(start))
                    .unwrap_or(result);
                call("generate_report", json!({"findings": [finding(title, "low", "127.0.0.1:8080", line)]}))
            })
        };
        let steps = [
            call("nmap_scan", json!({"target": "127.0.0.1", "scan_type": "quick"})),
            record("An open port", "8080"),
            call("gobuster_scan", json!({"url": "http://127.0.0.1:8080", "wordlist": "words.txt"})),
            record("An unlisted path", "backup"),
        ];
        let results = assess(&lair, steps, &[]).results();
        assert!(results.iter().all(|(is_error, _)| !is_error), "{results:?}");
        for format in ["markdown", "html"] {
            let report = lair.run(&["report", "--format", format]).exits(0).stdout.clone();
            assert_has(&report, "8080/tcp open");
            assert!(
                report.lines().any(|line| line.contains("backup") && line.contains("Status: 200")),
                "{report}"
            );
        }
    });
}

#[test]
#[ignore = "needs curl, gobuster, whatweb, unshare and ip"]
fn a_redirect_out_of_the_scope_is_shown_and_not_followed() {
    isolated(|| {
        let outside = TcpListener::bind("127.0.0.2:8080").unwrap();
        let moved = "302 Found\r\nLocation: http://127.0.0.2:8080/";
        serve(8080, move |path| {
            if matches!(path, "/" | "/away") { moved } else { "404 Not Found" }.to_owned()
        });
        let lair = Lair::new();
        lair.write("words.txt", "away\n");
        lair.write(lair.home.join(".curlrc"), "location\n");
        let url = "http://127.0.0.1:8080/";
        let steps = [
            call("curl_request", json!({"url": url})),
            call("whatweb_scan", json!({"url": url})),
            call("gobuster_scan", json!({"url": url, "wordlist": "words.txt"})),
        ];
        for (_, output) in assess(&lair, steps, &[]).results() {
            assert_has(&output, "http://127.0.0.2:8080/");
        }
        outside.set_nonblocking(true).unwrap();
        assert_eq!(outside.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    });
}
