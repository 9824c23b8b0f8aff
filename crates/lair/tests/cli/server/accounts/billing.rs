use std::sync::{Arc, OnceLock};

use lair_testkit::{Model, json, say, status, with};

use super::{user, with_accounts};
use crate::server::support::{Client, Server};

fn shop() -> (Server, Model) {
    // The checkout's signature carries the order's id to the question about its status. Only the invoice
    // `receipt` needs none: it has paid the first order.
    let first_order = Arc::new(OnceLock::new());
    let noted = first_order.clone();
    let checkout = with(move |request| {
        let order = &request.json()["api_ref"];
        noted.get_or_init(|| order.clone());
        status(201, json!({"id": "c", "url": "https://pay.example/c", "signature": order}))
    });
    let invoice = with(move |request| {
        let id = &request.json()["invoice_id"];
        let order = if id == "receipt" { first_order.get() } else { request.json().get("signature") };
        let state = if id == "paid" || id == "receipt" { "COMPLETE" } else { "PENDING" };
        let invoice =
            json!({"invoice_id": id, "state": state, "value": "3.00", "currency": "USD", "api_ref": order});
        status(200, json!({"invoice": invoice}))
    });
    let intasend = Model::new([]).route("/checkout/", checkout).route("/payment/status/", invoice);
    let settings = format!(
        "[accounts]\npublic_url = 'https://lair.example'\ntiers.premium.price = 3\n\
         intasend = {{public_key = 'pk', challenge = 'phrase', url = '{}'}}",
        intasend.url()
    );
    (with_accounts(&settings, [say("Yes.")]), intasend)
}

#[test]
fn the_eleventh_message_needs_a_payment_that_intasend_confirms() {
    let (server, intasend) = shop();
    let client = user(&server, "a");
    let mut session = client.session(json!({}));
    for _ in 0..10 {
        session.say("Hello").finish();
    }

    client.post("billing/checkout", json!({"tier": "premium", "amount": 1})).refuses(400, "VALIDATION_ERROR");
    assert_eq!(
        client.post("billing/checkout", json!({"tier": "premium"})).json()["url"],
        "https://pay.example/c"
    );
    let order = intasend.other_requests()[0].json().clone();
    assert_eq!(order["redirect_url"], "https://lair.example/billing/return");
    let webhook = |invoice_id, challenge| {
        let call = json!({"invoice_id": invoice_id, "state": "COMPLETE", "api_ref": order["api_ref"], "challenge": challenge});
        server.anonymous().with("host", "lair.example").post("/billing/webhook", call)
    };
    webhook("paid", "guess").refuses(401, "UNAUTHORIZED");
    server.anonymous().request("POST", "/billing/webhook", " ".repeat(100_000)).refuses(413, "TOO_LARGE");
    assert_eq!(webhook("unpaid", "phrase").json()["result"], "not_paid");
    session.post("messages", json!({"text": "Hello"})).refuses(429, "MESSAGE_QUOTA_EXCEEDED");

    assert_eq!(
        [(); 2].map(|()| webhook("paid", "phrase").json()["result"].clone()),
        ["credited", "repeated"]
    );
    assert_eq!(session.say("Hello").finish(), "Yes.");
    let own = client.get("billing").json()["transactions"].clone();
    assert_eq!([&own[0]["state"], &own[1]["state"]], ["paid", "pending"]);
    assert_eq!(server.get("billing/transactions").json(), own);
    assert_eq!(user(&server, "b").get("billing").json()["transactions"], json!([]));
}

#[test]
fn a_payment_counts_without_its_webhook_and_an_unpaid_order_can_be_cancelled() {
    let (server, intasend) = shop();
    let client = user(&server, "a");
    let order = || client.post("billing/checkout", json!({"tier": "premium"})).status;
    let orders =
        std::thread::scope(|scope| [scope.spawn(order), scope.spawn(order)].map(|it| it.join().unwrap()));
    assert_eq!((orders, intasend.other_requests().len()), ([200, 200], 1));
    let first = || client.get("billing").json()["transactions"][0].take();
    let path = format!("billing/orders/{}", first()["order_id"].as_str().unwrap());
    user(&server, "b").request("DELETE", &path, "").refuses(404, "NOT_FOUND");
    client.request("DELETE", &path, "").is(204);
    assert_eq!(first()["state"], "cancelled");

    server.anonymous().get("/billing/return?checkout_id=c&tracking_id=unpaid").is(303);
    let asked = intasend.other_requests().len();
    client.post("billing/check", json!({})).is(200);
    assert_eq!(intasend.other_requests()[asked].json()["invoice_id"], "unpaid");
    assert_eq!(client.get("account").json()["tier"], "free");

    server.anonymous().get("/billing/return?checkout_id=c&tracking_id=paid").is(303);
    assert_eq!(client.get("account").json()["tier"], "premium");
    client.request("DELETE", &path, "").refuses(404, "NOT_FOUND");
}

#[test]
fn a_payment_that_lair_never_heard_of_is_found_by_its_receipt_and_counts_once() {
    let (server, _intasend) = shop();
    let (payer, other) = (user(&server, "a"), user(&server, "b"));
    payer.post("billing/checkout", json!({"tier": "premium"})).is(200);
    let look_up = |client: &Client| client.post("billing/check", json!({"invoice_id": " receipt "})).json();

    assert_eq!(look_up(&payer)["transactions"][0]["state"], "paid");
    let account = payer.get("account").json();
    assert_eq!(account["tier"], "premium");

    assert_eq!(look_up(&other)["transactions"], json!([]));
    assert_eq!(other.get("account").json()["tier"], "free");
    assert_eq!(payer.get("account").json(), account);
}
