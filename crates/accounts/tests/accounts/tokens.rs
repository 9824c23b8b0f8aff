use lair_testkit::{Model, json};

use crate::support::*;

#[tokio::test]
async fn a_token_makes_a_free_account_that_no_other_owner_can_be_taken_for() {
    let world = World::new("");
    for (sub, owner) in [("ada", "user:ada"), ("operator", "user:operator"), ("token:ci", "user:token:ci")] {
        let user = world.user(sub).await;
        assert_eq!((&*user.owner, &*user.tier, user.is_operator), (owner, "free", false));
    }
    world.user("ada").await;
    assert_eq!(world.accounts.users.list().unwrap().len(), 3);
}

#[tokio::test]
async fn each_claim_is_checked_and_a_refusal_makes_no_account() {
    let world = World::new("");
    for (changes, words) in [
        (json!({"exp": world.now() - 30}), "expired"),
        (json!({"exp": null}), "`exp`"),
        (json!({"exp": "tomorrow"}), "`exp`"),
        (json!({"nbf": world.now() + 300}), "not valid yet"),
        (json!({"iss": "https://other.example"}), "`iss`"),
        (json!({"iss": null}), "`iss`"),
        (json!({"aud": "other"}), "`aud`"),
        (json!({"aud": []}), "`aud`"),
        (json!({"aud": null}), "`aud`"),
        (json!({"sub": null}), "`sub`"),
        (json!({"sub": 7}), "`sub`"),
        (json!({"sub": ""}), "`sub`"),
        (json!({"sub": "a\nb"}), "`sub`"),
        (json!({"sub": "x".repeat(256)}), "`sub`"),
        (json!({"sub": "github:1"}), "`sub`"),
    ] {
        assert_refused(
            world.accounts.authenticate(&hs256(&claims("a", changes))).await,
            "UNAUTHORIZED",
            words,
        );
    }
    assert_eq!(world.accounts.users.list().unwrap(), []);
    world.accounts.authenticate(&hs256(&claims("a", json!({"aud": ["other", "lair"]})))).await.unwrap();
}

#[tokio::test]
async fn only_the_configured_keys_and_algorithms_sign() {
    let (key, keys) = (Key::new("one"), Answer::default());
    keys.set(json!({"keys": [key.jwk(), {"kty": "oct", "kid": "shared", "k": encode(SECRET)}]}));
    let issuer = Model::new([]).route("/jwks", keys.step());
    let (public, shared) =
        (World::bare(&jwt(&format!("jwks_url = '{}/jwks'", issuer.url()))), World::new(""));
    let good = claims("a", json!({}));
    let forged = [
        String::new(),
        "a.b.c".into(),
        token(json!({"alg": "none"}), &good, |_| Vec::new()),
        token(json!({"alg": "HS256"}), &good, |_| Vec::new()),
        token(json!({"alg": "HS256", "kid": "one"}), &good, |message| mac(key.public(), message)),
        token(json!({"alg": "ES256", "kid": "one"}), &good, |_| vec![0; 64]),
        Key::new("one").sign(&good),
    ];
    for token in &forged {
        assert_refused(public.accounts.authenticate(token).await, "UNAUTHORIZED", "the token");
        assert_refused(shared.accounts.authenticate(token).await, "UNAUTHORIZED", "the token");
    }
    assert_refused(public.accounts.authenticate(&hs256(&good)).await, "UNAUTHORIZED", "HS256");
    assert_refused(shared.accounts.authenticate(&key.sign(&good)).await, "UNAUTHORIZED", "ES256");
    public.accounts.authenticate(&key.sign(&good)).await.unwrap();
}

#[tokio::test]
async fn keys_rotate_and_forged_tokens_do_not_flood_the_issuer() {
    let (old, new, keys) = (Key::new("old"), Key::new("new"), Answer::default());
    let issuer = Model::new([]).route("/jwks", keys.step());
    let world = World::bare(&jwt(&format!("jwks_url = '{}/jwks'", issuer.url())));
    let check = async |key: &Key| world.accounts.authenticate(&key.sign(&claims("a", json!({})))).await;
    let fetches = || issuer.other_requests().len();

    keys.set(json!({"keys": [{"kty": "future"}, old.jwk()]}));
    for _ in 0..3 {
        check(&old).await.unwrap();
    }
    assert_eq!(fetches(), 1);

    keys.set(json!({"keys": [old.jwk(), new.jwk()]}));
    check(&new).await.unwrap();
    for _ in 0..5 {
        assert_refused(check(&Key::new("forged")).await, "UNAUTHORIZED", "not signed by the issuer");
    }
    assert_eq!(fetches(), 3);

    keys.set(json!({"keys": [new.jwk()]}));
    world.wait(601);
    assert_refused(check(&old).await, "UNAUTHORIZED", "not signed by the issuer");

    // While the issuer is down its known keys work, and an unknown one is not the client's fault.
    keys.set(json!(null));
    world.wait(601);
    check(&new).await.unwrap();
    assert_refused(check(&old).await, "UPSTREAM_FAILED", "503");
}

#[tokio::test]
async fn clerks_tokens_name_a_site_in_place_of_an_audience() {
    let world = World::bare(&format!(
        "[server.jwt]\nissuer = '{ISSUER}'\nsecret = '{SECRET}'\nauthorized_parties = ['https://app.example/']"
    ));
    let check =
        async |azp| world.accounts.authenticate(&hs256(&claims("a", json!({"aud": null, "azp": azp})))).await;
    check(json!("https://app.example")).await.unwrap();
    assert_refused(check(json!("https://other.example")).await, "UNAUTHORIZED", "`azp`");
    assert_refused(check(json!(null)).await, "UNAUTHORIZED", "`azp`");
}

#[tokio::test]
async fn the_lists_match_ids_and_verified_addresses_only() {
    let world =
        World::new("[accounts]\nallow = ['a', 'user:b', '*@example.com']\noperators = ['Root@Example.org']");
    let check = async |sub, email: &str, verified| {
        let claims = claims(sub, json!({"email": email, "email_verified": verified}));
        world.accounts.authenticate(&hs256(&claims)).await.map(|user| user.is_operator)
    };
    for (sub, email) in [("a", ""), ("b", ""), ("c", "c@EXAMPLE.com")] {
        assert!(!check(sub, email, true).await.unwrap());
    }
    assert!(check("d", "root@example.org", true).await.unwrap());
    for (sub, email, verified) in [
        ("e", "root@example.org", false),
        ("e", "e@example.com", false),
        ("e", "e@notexample.com", true),
        ("e", "e@example.com@other.example", true),
        ("Root@Example.org", "", true),
        ("user:b", "", true),
    ] {
        assert_refused(check(sub, email, verified).await, "NOT_ALLOWED", "allow list");
    }
    assert_eq!(world.accounts.users.list().unwrap().len(), 4);
}

#[tokio::test]
async fn a_profile_follows_the_tokens_and_survives_a_bare_one() {
    let world = World::new("");
    let full = claims("a", json!({"email": "a@example.com", "user_metadata": {"full_name": "First\nUser"}}));
    world.accounts.authenticate(&hs256(&full)).await.unwrap();
    world.wait(DAY);
    let user = world.user("a").await;
    assert_eq!((user.name.as_deref(), user.email.as_deref()), (Some("First User"), Some("a@example.com")));
    assert_eq!(user.last_seen_at.as_second() - user.created_at.as_second(), DAY);
}
