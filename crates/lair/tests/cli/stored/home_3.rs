//! Sessions at version 4, and accounts at version 2.

use lair_testkit::{Model, say};

use super::{
    assert_last_turn_is_undone_and_redone, restore,
    writing::{browser, settings},
};
use crate::server::support::Server;

#[test]
fn the_last_turn_is_undone_and_redone_and_its_session_resumes() {
    assert_last_turn_is_undone_and_redone(&restore("home-3").0);
}

#[test]
fn an_account_keeps_the_days_spending() {
    let ((lair, database), model) = (restore("home-3"), Model::new([say("Served.")]));
    database.execute("UPDATE daily_costs SET day = unixepoch() / 86400", []).unwrap();
    lair.configure(&settings(&model));
    let cookie = lair.read(format!("{}/home-3/cookie.txt", super::HERE));
    let server = Server::of(lair, model, &[]);
    let account = browser(&server, cookie.trim()).get("account").is(200).json();
    assert_eq!(format!("{:.2}", account["quota"]["dollars_today"].as_f64().unwrap()), "0.30");
}
