use lair_testkit::json;

use super::{Dragon, cast, path, project, runs, start, stopped, sums};
use crate::{
    server::{
        accounts::{user, with_accounts},
        support::GUEST,
    },
    support::assert_has,
};

#[test]
fn a_client_has_its_own_projects_and_widens_nothing() {
    let server = start(&format!(
        "{GUEST}server.tokens.other.token = 'other'\nmax_cost = 5\nmodels.m = {{input_price = 1, output_price = 1}}"
    ));
    let (guest, other) = (server.bearing("guest"), server.bearing("other"));
    let mut dragon = Dragon::with_project(&guest, "[add]");
    let setup = json!({"project_name": "sums", "setup": "true"});
    assert_has(&dragon.calls("approve_specification", setup), "operator");
    let widen = json!({"action": "add", "project": "sums", "path": "."});
    assert_has(&dragon.calls("manage_external_paths", widen), "operator");
    dragon.may("approve_specification", json!({"project_name": "sums", "review_plan": true}));
    let run = stopped(&guest, "review");
    let project = project(&guest);

    let (paths, control) = (json!({"paths": [server.lair.workspace]}), path(&run, "/control"));
    guest.request("PUT", &format!("{project}/paths"), &paths).refuses(403, "FORBIDDEN");
    server.request("PUT", &format!("{project}/paths"), &paths).is(204);
    for wider in [json!({"type": "setup", "command": "true"}), json!({"type": "budget", "budget": null})] {
        guest.post(&control, wider.clone()).refuses(403, "FORBIDDEN");
        server.post(&control, wider).is(204);
    }

    assert_eq!([&run["owner"], &run["repository"]], ["token:guest", "sums"]);
    assert!(runs(&other).is_empty());
    assert_has(&Dragon::new(&other).calls("list_projects", json!({})), "no projects");
    let transcript = format!("sessions/{}/log", run["sessions"][0]["id"].as_str().unwrap());
    guest.get(&transcript).is(200);
    other.get(&transcript).refuses(404, "NOT_FOUND");

    // From the router, so that a new route is tried too.
    let routes = crate::support::route_paths();
    let routes = Vec::from_iter(routes.iter().filter_map(|route| route.strip_prefix("/api/v1/teams/")));
    assert!(routes.contains(&"runs/{id}/merge"), "{routes:?}");
    for route in routes {
        let route = route.replace("runs/{id}", &path(&run, "")).replace("projects/{id}", &project);
        for method in ["GET", "POST", "PUT", "PATCH", "DELETE"] {
            let reply = other.request(method, &route, json!({"type": "approve"}));
            assert!([403, 404, 405].contains(&reply.status), "{method} {route}: {}", reply.body);
        }
    }
    stopped(&guest, "review");
    guest.get(&project).is(200);
}

#[test]
fn a_clients_repository_may_not_have_git_start_programs() {
    let server = start(GUEST);
    server.lair.git(&["init", "--quiet", "made"]);
    server.lair.git(&["-C", "made", "config", "filter.own.clean", "cat"]);
    let register = json!({"action": "register", "path": "made"});

    assert_has(
        &Dragon::new(&server.bearing("guest")).calls("add_existing_project", register.clone()),
        "filter.own.clean",
    );
    assert_has(&Dragon::new(&server).calls("add_existing_project", register), "Registered as made");
}

#[test]
fn an_account_is_refused_clearly() {
    let server = with_accounts("", [cast()]);
    let account = user(&server, "a");

    assert_has(&account.get("teams").refuses(403, "FORBIDDEN"), "not open to accounts");
    assert_has(&Dragon::new(&account).calls("approve_specification", sums()), "not open to accounts");
}

#[test]
fn the_list_waits_for_a_change() {
    let server = start("");
    let (client, version) =
        (server.bearing(crate::server::support::TOKEN), server.get("teams").json()["version"].clone());
    let waiting =
        std::thread::spawn(move || client.get(&format!("teams?unless={}", version.as_str().unwrap())).json());

    Dragon::with_project(&server, "[add]");

    assert_eq!(waiting.join().unwrap()["projects"][0]["name"], "sums");
}
