use crate::support::*;

#[test]
fn nothing_is_on_until_there_is_a_way_to_sign_in() {
    assert!(World::open("").unwrap().is_none());
}

#[test]
fn settings_that_cannot_work_name_what_is_missing() {
    let on = jwt(&format!("secret = '{SECRET}'"));
    let billing = "[accounts.intasend]\npublic_key = 'k'\nchallenge = 'c'\n";
    for (settings, words) in [
        (format!("[server.jwt]\nsecret = '{SECRET}'"), "server.jwt.issuer"),
        (jwt(""), "`jwks_url`, or `secret`"),
        (jwt("secret = 'short'"), "at least 32"),
        (format!("[server.jwt]\nissuer = 'i'\nsecret = '{SECRET}'"), "`audience`"),
        ("[accounts.github]\nclient_id = 'i'".into(), "accounts.github.client_secret"),
        ("[accounts.oidc]\nclient_id = 'i'".into(), "accounts.oidc.issuer"),
        (billing.into(), "no way to sign in"),
        (format!("{on}{billing}"), "nothing to sell"),
        (format!("{on}{billing}currency = '$'"), "three letters"),
        (format!("{on}{billing}[accounts.tiers.free]\nprice = 1"), "no price"),
        (format!("{on}[accounts.intasend]\npublic_key = 'k'"), "accounts.intasend.challenge"),
        (format!("{on}[accounts.tiers.free]\nactive_chats = -1"), "or \"unlimited\""),
        (format!("{on}[accounts]\npublic_url = 'https://lair.example/app'"), "no path"),
    ] {
        assert_refused(World::open(&settings), "FAILED", words);
    }
}

#[test]
fn no_key_is_the_internal_one_unless_it_is_set() {
    assert!(!World::new("").accounts.is_internal_key(""));
    let accounts = World::new("[accounts]\ninternal_key = 'k'").accounts;
    assert_eq!(["k", "kk", ""].map(|key| accounts.is_internal_key(key)), [true, false, false]);
}
