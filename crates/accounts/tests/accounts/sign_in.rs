use std::collections::HashMap;

use lair_accounts::{Callback, Error, Login};
use lair_testkit::{Model, json, status};
use ring::digest::{SHA256, digest};
use serde_json::Value;
use url::{Url, form_urlencoded};

use crate::support::*;

/// A browser that has been sent to the provider.
struct Attempt<'a> {
    world: &'a World,
    method: &'a str,
    query: HashMap<String, String>,
    pending: String,
}

fn back() -> Url {
    "https://lair.example/back".parse().unwrap()
}

impl<'a> Attempt<'a> {
    async fn begin(world: &'a World, method: &'a str) -> Self {
        let redirect = world.accounts.sign_in.begin(method, back()).await.unwrap();
        Self {
            world,
            method,
            query: redirect.url.query_pairs().into_owned().collect(),
            pending: redirect.pending,
        }
    }

    fn callback(&self) -> Callback {
        Callback { code: Some("code".into()), state: Some(self.query["state"].clone()), error: None }
    }

    async fn finish(&self, callback: Callback) -> Result<Login, Error> {
        self.world.accounts.sign_in.finish(self.method, back(), callback, &self.pending).await
    }
}

async fn sign_in(world: &World) -> Result<Login, Error> {
    let attempt = Attempt::begin(world, "github").await;
    attempt.finish(attempt.callback()).await
}

fn github(token: Value) -> (Model, String) {
    let addresses = json!([
        {"email": "old@example.com", "primary": false, "verified": true},
        {"email": "octocat@example.com", "primary": true, "verified": true},
    ]);
    let github = Model::new([])
        .route("/login/oauth/access_token", status(200, token))
        .route("/api/v3/user", status(200, json!({"id": 7, "login": "Octocat", "name": null})))
        .route("/api/v3/user/emails", status(200, addresses));
    let settings =
        format!("[accounts.github]\nclient_id = 'id'\nclient_secret = 'hush'\nurl = '{}'\n", github.url());
    (github, settings)
}

fn granted() -> Value {
    json!({"access_token": "gho", "token_type": "bearer", "scope": "user:email"})
}

#[tokio::test]
async fn github_signs_in_with_pkce_until_sign_out_or_expiry() {
    let (github, settings) = github(granted());
    let world = World::bare(&format!("{settings}[accounts]\noperators = ['@octocat']\nsign_in_days = 2"));
    let attempt = Attempt::begin(&world, "github").await;
    let Login { user, cookie, .. } = attempt.finish(attempt.callback()).await.unwrap();
    assert_eq!((&*user.owner, user.email.as_deref()), ("user:github:7", Some("octocat@example.com")));
    assert!(user.is_operator);

    let requests = github.other_requests();
    let form: HashMap<_, _> = form_urlencoded::parse(&requests[0].body).into_owned().collect();
    assert_eq!(encode(digest(&SHA256, form["code_verifier"].as_bytes())), attempt.query["code_challenge"]);
    assert_eq!([&form["client_secret"], &form["redirect_uri"]], ["hush", back().as_str()]);
    assert_eq!(requests[1].header("authorization"), Some("Bearer gho"));

    let (other_browser, cookies) = (sign_in(&world).await.unwrap().cookie, &world.accounts.sign_in);
    assert_eq!(cookies.authenticate(&cookie).unwrap(), user);
    cookies.sign_out(&cookie).unwrap();
    assert_refused(cookies.authenticate(&cookie), "UNAUTHORIZED", "Sign in again");
    cookies.authenticate(&other_browser).unwrap();
    world.wait(2 * DAY);
    assert_refused(cookies.authenticate(&other_browser), "UNAUTHORIZED", "Sign in again");
}

#[tokio::test]
async fn an_answer_that_this_browser_did_not_ask_for_is_not_exchanged() {
    let (github, settings) = github(granted());
    let world = World::bare(&settings);
    let (mut mine, theirs) = (Attempt::begin(&world, "github").await, Attempt::begin(&world, "github").await);
    let cancelled = Callback { error: Some("access_denied".into()), ..mine.callback() };
    assert_refused(mine.finish(cancelled).await, "UNAUTHORIZED", "cancelled");
    for callback in [theirs.callback(), Callback { state: None, ..mine.callback() }] {
        assert_refused(mine.finish(callback).await, "UNAUTHORIZED", "another browser");
    }
    mine.pending.clear();
    assert_refused(mine.finish(mine.callback()).await, "UNAUTHORIZED", "another browser");
    assert_refused(world.accounts.sign_in.begin("oidc", back()).await, "NOT_FOUND", "no such way");
    assert!(github.other_requests().is_empty());
}

#[tokio::test]
async fn githubs_refusal_is_passed_on() {
    let (_github, settings) = github(json!({"error": "bad_verification_code"}));
    assert_refused(sign_in(&World::bare(&settings)).await, "UNAUTHORIZED", "bad_verification_code");
}

#[tokio::test]
async fn leaving_the_allow_list_ends_a_sign_in() {
    let (_github, settings) = github(granted());
    let mut world = World::bare(&format!("{settings}[accounts]\nallow = ['github:7']"));
    let cookie = sign_in(&world).await.unwrap().cookie;
    world.restart(&format!("{settings}[accounts]\nallow = ['github:8', '@7', '7', 'old@example.com']"));
    assert_refused(world.accounts.sign_in.authenticate(&cookie), "NOT_ALLOWED", "@Octocat is not on");
    assert_refused(sign_in(&world).await, "NOT_ALLOWED", "@Octocat is not on");
}

#[tokio::test]
async fn an_id_token_must_be_for_this_client_and_this_sign_in() {
    let (key, [metadata, tokens, profile]) = (Key::new("k"), <[Answer; 3]>::default());
    let provider = Model::new([])
        .route("/realm/.well-known/openid-configuration", metadata.step())
        .route("/jwks", status(200, json!({"keys": [key.jwk()]})))
        .route("/token", tokens.step())
        .route("/me", profile.step());
    let (url, issuer) = (provider.url(), format!("{}/realm", provider.url()));
    let settings = format!(
        "accounts.allow = ['*']\n[accounts.oidc]\nissuer = '{issuer}/'\nclient_id = 'lair'\nclient_secret = 'hush'"
    );
    let (world, beside_another_issuer) = (World::bare(&settings), World::new(&settings));
    let described = json!({"issuer": issuer, "authorization_endpoint": format!("{url}/auth"),
        "token_endpoint": format!("{url}/token"), "jwks_uri": format!("{url}/jwks"), "userinfo_endpoint": format!("{url}/me")});

    assert_refused(world.accounts.sign_in.begin("oidc", back()).await, "UPSTREAM_FAILED", "503");
    metadata.set(changed(described.clone(), json!({"issuer": ISSUER})));
    assert_refused(world.accounts.sign_in.begin("oidc", back()).await, "UPSTREAM_FAILED", "calls itself");
    metadata.set(described);

    profile.set(json!({"sub": "a", "email": "a@example.com", "email_verified": true, "name": "A"}));
    let sign_in = async |world, key: &Key, changes| {
        let attempt = Attempt::begin(world, "oidc").await;
        let claims = changed(claims("a", json!({"iss": issuer, "nonce": attempt.query["nonce"]})), changes);
        tokens.set(json!({"access_token": "t", "token_type": "Bearer", "id_token": key.sign(&claims)}));
        attempt.finish(attempt.callback()).await.map(|login| login.user)
    };
    for (changes, words) in [
        (json!({"nonce": "replayed"}), "another sign-in"),
        (json!({"nonce": null}), "another sign-in"),
        (json!({"azp": "other"}), "another sign-in"),
        (json!({"aud": "other"}), "`aud`"),
        (json!({"iss": ISSUER}), "`iss`"),
        (json!({"sub": "b"}), "another person's"),
    ] {
        assert_refused(sign_in(&world, &key, changes).await, "UNAUTHORIZED", words);
    }
    assert_refused(sign_in(&world, &Key::new("k"), json!({})).await, "UNAUTHORIZED", "not signed");
    let user = sign_in(&world, &key, json!({})).await.unwrap();
    assert_eq!((&*user.owner, user.name.as_deref()), ("user:a", Some("A")));
    assert_eq!(sign_in(&beside_another_issuer, &key, json!({})).await.unwrap().owner, "user:oidc:a");
}
