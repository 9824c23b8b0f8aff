use std::thread;

use crate::support::*;

/// How many of 16 threads' 10 tries each succeed.
fn race(attempt: impl Fn() -> bool + Sync) -> usize {
    thread::scope(|scope| {
        let threads = [(); 16].map(|()| scope.spawn(|| (0..10).filter(|_| attempt()).count()));
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    })
}

#[tokio::test]
async fn limits_hold_when_requests_race() {
    let world = World::new("[accounts.tiers.free]\nmessages_per_day = 25");
    let (a, b) = (world.user("a").await.owner, world.user("b").await.owner);
    assert_eq!(race(|| world.chat(&a).is_ok()), 50);
    assert_eq!(race(|| world.accounts.quotas.admit_message(&a).is_ok()), 25);
    assert_refused(
        world.chat(&a),
        "CHAT_QUOTA_EXCEEDED",
        "free tier allows 50 active chats, and you have 50",
    );
    world.chat(&b).unwrap();
    world.accounts.quotas.admit_message(&b).unwrap();
}

#[tokio::test]
async fn archived_and_deleted_chats_make_room_and_need_it_to_come_back() {
    let world = World::new("[accounts.tiers.free]\nactive_chats = 1");
    let (owner, quotas) = (world.user("a").await.owner, &world.accounts.quotas);
    let first = world.chat(&owner).unwrap();
    quotas.reactivate_chat(first).unwrap();
    quotas.deactivate_chat(first).unwrap();
    let second = world.chat(&owner).unwrap();
    assert_refused(quotas.reactivate_chat(first), "CHAT_QUOTA_EXCEEDED", "allows 1");
    world.store.delete(second).unwrap();
    quotas.reactivate_chat(first).unwrap();
    assert_eq!(quotas.of(&owner).unwrap().active_chats, 1);
}

#[tokio::test]
async fn messages_come_back_at_midnight_or_when_refunded() {
    let world = World::new("[accounts.tiers.free]\nmessages_per_day = 1");
    let (owner, quotas) = (world.user("a").await.owner, &world.accounts.quotas);
    quotas.admit_message(&owner).unwrap();
    quotas.refund_message(&owner).unwrap();
    quotas.admit_message(&owner).unwrap();
    world.wait(quotas.of(&owner).unwrap().messages_reset_at.as_second() - world.now() - 1);
    assert_refused(quotas.admit_message(&owner), "MESSAGE_QUOTA_EXCEEDED", "00:00 UTC");
    world.wait(1);
    quotas.admit_message(&owner).unwrap();
    assert_eq!(quotas.of(&owner).unwrap().messages_today, 1);
}

#[tokio::test]
async fn operators_and_tokens_have_no_limits() {
    let world = World::new(
        "[accounts]\noperators = ['a']\n[accounts.tiers.free]\nactive_chats = 0\nmessages_per_day = 0",
    );
    for owner in [&world.user("a").await.owner, "operator", "token:ci"] {
        world.chat(owner).unwrap();
        world.accounts.quotas.admit_message(owner).unwrap();
    }
    let owner = world.user("b").await.owner;
    assert_refused(world.chat(&owner), "CHAT_QUOTA_EXCEEDED", "allows 0");
    assert_refused(world.accounts.quotas.admit_message(&owner), "MESSAGE_QUOTA_EXCEEDED", "allows 0");
}

#[tokio::test]
async fn the_operator_sets_a_tier_for_good_or_for_some_days() {
    let world = World::new("[accounts.tiers.staff]\nactive_chats = 'unlimited'");
    let (owner, users) = (world.user("a").await.owner, &world.accounts.users);
    let limits =
        || world.accounts.quotas.of(&owner).map(|quota| (quota.max_active_chats, quota.max_messages_per_day));
    for (tier, chats) in [("staff", None), ("premium", Some(2000)), ("free", Some(50)), ("pro", Some(500))] {
        assert_eq!(users.set_tier("a", tier, Some(2)).unwrap().tier, tier);
        assert_eq!(limits().unwrap(), (chats, None));
    }
    assert_refused(users.set_tier("a", "gold", None), "VALIDATION_ERROR", "free, premium, pro, staff");
    assert_refused(users.set_tier("b", "pro", None), "NOT_FOUND", "no user");
    world.wait(2 * DAY);
    assert_eq!(limits().unwrap(), (Some(50), None));
}
