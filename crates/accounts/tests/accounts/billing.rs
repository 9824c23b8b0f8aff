use lair_accounts::{Billing, Error, PaymentState, Settlement};
use lair_testkit::{Model, json};
use serde_json::Value;

use crate::support::*;

struct Shop {
    world: World,
    intasend: Model,
    checkout: Answer,
    status: Answer,
}

impl Shop {
    fn new(more: &str) -> Self {
        let (checkout, status) = (Answer::default(), Answer::default());
        checkout.set(json!({"id": "c1", "url": "https://pay.example/c1", "signature": "s1"}));
        let intasend = Model::new([])
            .route("/api/v1/checkout/", checkout.step())
            .route("/api/v1/payment/status/", status.step());
        let world = World::new(&format!(
            "[accounts.tiers]\npro.price = 199.99\npremium.price = 400\n\
             [accounts.intasend]\npublic_key = 'pk'\nchallenge = 'phrase'\ncurrency = 'kes'\nurl = '{}'\n{more}",
            intasend.url()
        ));
        Self { world, intasend, checkout, status }
    }

    fn billing(&self) -> &Billing {
        self.world.accounts.billing.as_ref().unwrap()
    }

    /// Returns the order's id.
    async fn order(&self, tier: &str) -> Result<Value, Error> {
        let back = "https://lair.example/back".parse().unwrap();
        let page = self.billing().checkout(&self.world.user("a").await, tier, &back).await?;
        assert_eq!(page.as_str(), "https://pay.example/c1");
        Ok(self.intasend.other_requests().last().unwrap().json()["api_ref"].clone())
    }

    /// The webhook always says that premium was paid in full. Asked, IntaSend says that with `changes`.
    async fn pay(&self, order: &Value, invoice_id: &str, changes: Value) -> Result<Settlement, Error> {
        self.status.set(json!({"invoice": changed(invoice(order, invoice_id), changes), "meta": {}}));
        self.billing().settle(invoice(order, invoice_id).to_string().as_bytes(), None).await
    }

    async fn tier(&self) -> (String, Option<i64>) {
        let user = self.world.user("a").await;
        (user.tier, user.tier_expires_at.map(|end| (end.as_second() - self.world.now()) / DAY))
    }

    fn states(&self) -> Vec<PaymentState> {
        self.billing()
            .transactions(Some("user:a"))
            .unwrap()
            .iter()
            .map(|transaction| transaction.state)
            .collect()
    }
}

fn invoice(order: &Value, id: &str) -> Value {
    json!({"invoice_id": id, "state": "COMPLETE", "value": "400.00", "currency": "KES", "api_ref": order,
           "failed_reason": null, "challenge": "phrase"})
}

#[tokio::test]
async fn a_payment_lifts_the_daily_limit_for_thirty_days() {
    let shop = Shop::new("");
    let limit = || shop.world.accounts.quotas.of("user:a").unwrap().max_messages_per_day;
    let order = shop.order("premium").await.unwrap();
    assert_eq!((limit(), shop.states()), (Some(10), vec![PaymentState::Pending]));
    assert_eq!(shop.pay(&order, "i1", json!({})).await.unwrap(), Settlement::Credited);
    assert_eq!((limit(), shop.tier().await), (None, ("premium".into(), Some(30))));

    let [checkout, status] = &shop.intasend.other_requests()[..] else { panic!() };
    assert_eq!([&checkout.json()["amount"], &checkout.json()["currency"]], ["400.00", "KES"]);
    assert_eq!(
        status.json(),
        &json!({"invoice_id": "i1", "checkout_id": "c1", "signature": "s1", "public_key": "pk"})
    );
    assert_eq!(shop.billing().transactions(Some("user:b")).unwrap(), []);

    shop.world.wait(30 * DAY);
    assert_eq!((limit(), shop.tier().await), (Some(10), ("free".into(), None)));
    assert_eq!(shop.pay(&order, "i1", json!({})).await.unwrap(), Settlement::Repeated);
    assert_eq!(shop.tier().await.0, "free");
}

#[tokio::test]
async fn each_invoice_is_credited_once_and_early_payments_add_up() {
    let shop = Shop::new("");
    let (order, lesser) = (shop.order("premium").await.unwrap(), shop.order("pro").await.unwrap());
    let pay = || shop.pay(&order, "i1", json!({"value": 400.0}));
    let (first, second, third) = tokio::join!(pay(), pay(), pay());
    let credited = [first, second, third].map(|settled| settled.unwrap() == Settlement::Credited);
    assert_eq!(credited.iter().filter(|credited| **credited).count(), 1);
    assert_eq!(shop.pay(&order, "i1", json!({"state": "PENDING"})).await.unwrap(), Settlement::Repeated);

    shop.world.wait(10 * DAY);
    shop.pay(&shop.order("premium").await.unwrap(), "i2", json!({"value": 400})).await.unwrap();
    assert_refused(shop.order("pro").await, "VALIDATION_ERROR", "allows more");
    shop.pay(&lesser, "i3", json!({"value": "199.990"})).await.unwrap();
    assert_eq!(shop.tier().await, ("premium".into(), Some(50)));
    assert_eq!(shop.states(), [PaymentState::Paid; 3]);
}

#[tokio::test]
async fn only_intasends_own_answer_counts() {
    let shop = Shop::new("");
    let order = shop.order("premium").await.unwrap();
    for (changes, state) in [
        (json!({"state": "PROCESSING"}), PaymentState::Pending),
        (json!({"state": "FAILED", "failed_reason": "No funds"}), PaymentState::Failed),
        (json!({"value": "4.00"}), PaymentState::Mismatched),
        (json!({"value": "400.001"}), PaymentState::Mismatched),
        (json!({"value": "-400"}), PaymentState::Mismatched),
        (json!({"currency": "UGX"}), PaymentState::Mismatched),
    ] {
        assert_eq!(shop.pay(&order, "i1", changes).await.unwrap(), Settlement::NotPaid);
        assert_eq!(shop.states(), [state]);
    }
    assert_eq!(shop.pay(&order, "i2", json!({"api_ref": "another"})).await.unwrap(), Settlement::Ignored);
    assert_eq!(shop.pay(&json!("another"), "i2", json!({})).await.unwrap(), Settlement::Ignored);
    shop.status.set(json!(null));
    let call = invoice(&order, "i2").to_string();
    assert_refused(
        shop.billing().settle(call.as_bytes(), None).await,
        "UPSTREAM_FAILED",
        "IntaSend answered 503",
    );
    assert_eq!(shop.tier().await.0, "free");

    assert_eq!(shop.pay(&order, "i2", json!({})).await.unwrap(), Settlement::Credited);
    assert_eq!(shop.states(), [PaymentState::Paid, PaymentState::Mismatched]);
}

#[tokio::test]
async fn a_webhook_call_needs_the_challenge_and_the_signature() {
    let shop = Shop::new("signing_secret = 'key'");
    let good = invoice(&shop.order("premium").await.unwrap(), "i1");
    shop.status.set(json!({"invoice": good}));
    let call = async |body: String, key| {
        let signature: String = mac(key, body.as_bytes()).iter().map(|byte| format!("{byte:02X}")).collect();
        shop.billing().settle(body.as_bytes(), Some(&signature)).await
    };
    assert_refused(
        shop.billing().settle(good.to_string().as_bytes(), None).await,
        "UNAUTHORIZED",
        "signature",
    );
    assert_refused(call(good.to_string(), "other").await, "UNAUTHORIZED", "signature");
    assert_refused(call("{".into(), "key").await, "VALIDATION_ERROR", "JSON");
    for challenge in [json!("phras"), json!(null), json!(true)] {
        let body = changed(good.clone(), json!({"challenge": challenge}));
        assert_refused(call(body.to_string(), "key").await, "UNAUTHORIZED", "challenge");
    }
    assert_eq!(shop.intasend.other_requests().len(), 1);
    assert_eq!(call(good.to_string(), "key").await.unwrap(), Settlement::Credited);
}

#[tokio::test]
async fn an_order_that_cannot_be_paid_is_not_kept() {
    let shop = Shop::new("");
    assert_refused(shop.order("free").await, "VALIDATION_ERROR", "not for sale");
    assert_refused(shop.order("gold").await, "VALIDATION_ERROR", "no tier");
    shop.world.accounts.users.set_tier("a", "pro", None).unwrap();
    assert_refused(shop.order("pro").await, "VALIDATION_ERROR", "no end");
    for answer in [json!(null), json!({"url": "javascript:alert(1)"})] {
        shop.checkout.set(answer);
        assert_refused(shop.order("premium").await, "UPSTREAM_FAILED", "IntaSend");
    }
    assert_eq!(shop.states(), []);
}

#[tokio::test]
async fn unpaid_orders_are_limited_and_lapse() {
    let shop = Shop::new("");
    for _ in 0..20 {
        shop.order("pro").await.unwrap();
        shop.world.wait(11 * 60);
    }
    assert_refused(shop.order("pro").await, "TOO_MANY_ORDERS", "20 payments");
    shop.world.wait(DAY + 1);
    shop.order("pro").await.unwrap();
    assert_eq!(shop.states()[..2], [PaymentState::Pending, PaymentState::Abandoned]);
}
