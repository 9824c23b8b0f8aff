//! Random graphs, with failures, conflicts, pauses and crashes.

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use lair_team::{Attempt, Control, RunState, Status, Task, TaskState};
use parking_lot::Mutex;

use crate::support::{Fixture, Work, files_in, task};

const SEEDS: u64 = 12;
const ATTEMPTS: usize = 3;

fn graph(rng: &mut Rng) -> Vec<Task> {
    let ids: Vec<_> = (0..rng.usize(3..12)).map(|number| format!("t{number}")).collect();
    let mut tasks: Vec<_> = (0..ids.len())
        .map(|number| {
            let needs: Vec<_> =
                ids[..number].iter().filter(|_| rng.u8(..6) == 0).map(String::as_str).collect();
            task(&ids[number], &needs)
        })
        .collect();
    rng.shuffle(&mut tasks);
    tasks
}

fn work(rng: &mut Rng, attempt: &Attempt) -> Work {
    let extra = match rng.u8(..12) {
        0 | 1 => return Work::Fail,
        2 | 3 => Some("broken"),
        4 | 5 => Some("shared"),
        6 => Some("oil"),
        7 => Some("water"),
        _ => None,
    };
    Work::Write(extra.into_iter().chain([attempt.task.as_str()]).map(str::to_owned).collect(), rng.u64(..15))
}

fn passes(files: &HashSet<String>) -> bool {
    !(files.contains("broken") || files.contains("oil") && files.contains("water"))
}

/// Works on the run to its end, and disturbs it after random numbers of updates.
async fn run_disturbed(fixture: &Fixture, rng: &mut Rng) -> Status {
    let Fixture { team, id, .. } = fixture;
    loop {
        let started = team.control_and_start(*id, Control::Resume, fixture.launch()).await;
        let mut running = started.unwrap().unwrap();
        for _ in 0..rng.usize(..45) {
            if running.next().await.is_none() {
                return running.finish().await.unwrap();
            }
        }
        // Often just within the next step: a merge, a check, or the move of the branch.
        for _ in 0..rng.u8(..4) {
            tokio::time::sleep(std::time::Duration::from_millis(1)).await;
        }
        match rng.u8(..4) {
            0 => {
                // A run that has just finished refuses.
                let _ = team.control(*id, Control::Pause).await;
                running.crash().await;
            }
            1 => {
                running.interrupt();
                running.finish().await.unwrap();
            }
            _ => running.crash().await,
        }
    }
}

fn check(fixture: &Fixture, status: &Status) {
    let git = |arguments: &[&str]| fixture.scratch.git(arguments);
    let (passed, tips) = (fixture.stand_in.passed.lock(), git(&["reflog", "--format=%H", "lair/demo"]));
    assert!(
        tips.lines().all(|tip| passed.contains(tip)),
        "the branch was moved to a commit that had not passed"
    );
    assert!(passes(&files_in(&fixture.scratch, "lair/demo")));

    let states: HashMap<_, _> = status.tasks.iter().map(|task| (task.id.as_str(), task.state)).collect();
    let (subjects, attempts) =
        (git(&["log", "--format=%s", "main..lair/demo"]), fixture.stand_in.attempts.lock());
    for task in &status.tasks {
        let landings = subjects.lines().filter(|subject| *subject == task.id).count();
        assert_eq!(landings, usize::from(task.state == TaskState::Landed), "{task:?}");
        let own: Vec<_> = attempts.iter().filter(|attempt| attempt.task == task.id).collect();
        for attempt in &own {
            let files = files_in(&fixture.scratch, &attempt.base);
            assert!(
                task.task.depends_on.iter().all(|need| files.contains(need)),
                "{} began too early",
                task.id
            );
            assert!(!files.contains(&task.id), "{} was done again after it had landed", task.id);
        }
        assert!(own.iter().map(|attempt| &attempt.id).collect::<HashSet<_>>().len() <= ATTEMPTS);
        let is_held_up = task.task.depends_on.iter().any(|need| states[need.as_str()] != TaskState::Landed);
        match task.state {
            TaskState::Landed => assert!(!is_held_up),
            TaskState::Failed => assert_eq!(task.attempts as usize, ATTEMPTS),
            state => assert!(state == TaskState::Blocked && is_held_up, "{task:?}"),
        }
    }
    let is_done = states.values().all(|state| *state == TaskState::Landed);
    assert_eq!(status.summary.state, if is_done { RunState::Done } else { RunState::Failed });
}

#[tokio::test]
async fn no_unverified_commit_lands_and_no_task_lands_twice() {
    let mut endings = HashSet::new();
    for seed in 0..SEEDS {
        println!("seed {seed}");
        let mut rng = Rng::with_seed(seed);
        let for_work = Mutex::new(rng.fork());
        let script = move |attempt: &Attempt| work(&mut for_work.lock(), attempt);
        let fixture = Fixture::new(graph(&mut rng), rng.u32(1..6), script, passes).await;
        let status = run_disturbed(&fixture, &mut rng).await;
        check(&fixture, &status);
        endings.extend(status.tasks.iter().map(|task| format!("{:?}", task.state)));
    }
    assert!(endings.contains("Landed") && endings.contains("Failed"), "the script is too tame: {endings:?}");
}
