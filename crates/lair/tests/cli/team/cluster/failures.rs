//! Workers and coordinators that stop or die.

use rustix::process::Signal;

use super::*;

#[test]
#[ignore = "needs temporal"]
fn a_killed_workers_task_moves_to_another_with_a_fresh_checkout() {
    let cluster = Cluster::new(Lair::new());
    let (slow, release) = hesitating("half");
    let doomed = cluster.worker(&slow, &[]);
    let run = Running::start(cluster.command(&tasks(&["a"]), "true").args(["--attempts", "1"]));
    wait_for_requests(&slow, 2);
    wait_for("its cost", || status(&cluster.lair)["tally"]["usage"]["input_tokens"] == 100);
    doomed.process.signal(Signal::KILL);
    release();

    let model = model(|turn| turn.runs("touch a").usage(100, 10));
    let _worker = cluster.worker(&model, &[]);
    run.finish().exits(0);
    assert_eq!((landed(&cluster.lair), cluster.commits()), ("a".into(), "Do a".into()));
    assert_eq!(status(&cluster.lair)["tally"]["usage"]["input_tokens"], 300);
}

#[test]
#[ignore = "needs temporal"]
fn a_worker_that_was_given_up_for_lost_lands_nothing() {
    let cluster = Cluster::new(Lair::new());
    let (slow, release) = hesitating("late");
    let frozen = cluster.worker(&slow, &[]);
    let run = Running::start(&mut cluster.command(&tasks(&["a"]), "true"));
    wait_for_requests(&slow, 2);
    frozen.process.signal(Signal::STOP);

    let (second, release_second) = hesitating("a");
    let _worker = cluster.worker(&second, &[]);
    wait_for_requests(&second, 2);
    release();
    frozen.process.signal(Signal::CONT);
    frozen.wait_for("Ended demo/a");
    release_second();
    run.finish().exits(0);
    assert_eq!((landed(&cluster.lair), cluster.commits()), ("a".into(), "Do a".into()));
}

#[test]
#[ignore = "needs temporal"]
fn a_restarted_coordinator_picks_up_a_task_that_is_running_or_has_ended() {
    let cluster = Cluster::new(Lair::new());
    let (slow, release) = hesitating("a");
    let worker = cluster.worker(&slow, &[]);
    let run = Running::start(&mut cluster.command(&tasks(&["a"]), "true"));
    wait_for_requests(&slow, 2);
    drop(run);

    let log = cluster.lair.root.join("log");
    let run = Running::spawn(
        cluster.lair.with_args(&["team", "resume", "demo"]).stderr(File::create(&log).unwrap()),
    );
    wait_for("its cost", || {
        cluster.lair.read(&log).contains("starts a")
            && status(&cluster.lair)["tally"]["usage"]["input_tokens"] == 100
    });
    drop(run);
    release();
    worker.wait_for("Kobold (worker): done");

    cluster.run(&tasks(&["a"]), "true").exits(0);
    assert_eq!((slow.request_count(), cluster.commits()), (2, "Do a".into()));
}

#[test]
#[ignore = "needs temporal"]
fn work_that_is_stopped_goes_on_from_its_files_on_any_worker() {
    let cluster = Cluster::new(Lair::new());
    let (first, release_first) = hesitating("one");
    let leaving = cluster.worker(&first, &[]);
    let run = Running::start(&mut cluster.command(&tasks(&["a"]), "true"));
    wait_for_requests(&first, 2);
    leaving.process.signal(Signal::TERM);
    leaving.process.finish().exits(0);
    release_first();

    let (second, release_second) = hesitating("two");
    let worker = cluster.worker(&second, &[]);
    wait_for_requests(&second, 2);
    run.signal(Signal::INT);
    run.finish().exits(130);
    worker.wait_for("Kobold (worker): stopped");
    release_second();

    cluster.lair.run(&["team", "resume", "demo"]).exits(0);
    assert_eq!((landed(&cluster.lair), cluster.commits()), ("one two".into(), "Do a".into()));
    assert!(briefs(&second, "a").iter().all(|brief| brief.contains("## Interrupted work")));
    assert_eq!(status(&cluster.lair)["tasks"][0]["attempts"], 1);
}

#[test]
#[ignore = "needs temporal"]
fn without_workers_a_run_says_so_and_can_go_on_here() {
    let cluster = Cluster::new(Lair::new());
    cluster.lair.configure("[cluster]\nwait_seconds = 1\n");
    let stderr = cluster.run(&tasks(&["a"]), "true").exits(1).stderr.clone();
    assert_has(&stderr, "no worker serves the task queue \"lair\"");
    assert_has(&stderr, &format!("lair worker --temporal {}", cluster.temporal.address));
    assert_eq!(cluster.idle.request_count(), 0);
    cluster.lair.run(&["team", "resume", "demo", "--local"]).exits(0);
    assert_eq!(landed(&cluster.lair), "a");
}

#[test]
#[ignore = "needs temporal"]
fn a_run_stops_when_temporal_stays_away() {
    let cluster = Cluster::new(Lair::new());
    cluster.lair.configure("[cluster]\nwait_seconds = 8\n");
    let (slow, release) = hesitating("a");
    let _worker = cluster.worker(&slow, &[]);
    let run = Running::start(&mut cluster.command(&tasks(&["a"]), "true"));
    wait_for_requests(&slow, 2);
    drop(cluster.temporal);
    assert_has(&run.finish().exits(1).stderr, "does not answer. Bring it back, and resume the run");
    assert_eq!(states(&cluster.lair), "a pending");
    release();
}
