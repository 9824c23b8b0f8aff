//! Makes a command's changes to files on its behalf, where no mounts can hold the policy.
//!
//! Landlock cannot take a folder out of a writable one, and does not cover modes, owners, times or attributes.
//! So Landlock lets a command write nothing, and a seccomp filter hands each call that would change a file to a
//! thread of the command's monitor. That thread copies the arguments, finds the real file, judges it, and makes
//! the change itself. A command that swaps a path or a link meanwhile gains nothing, since the kernel never runs
//! a call on the strength of that judgement.

mod caller;
mod calls;
mod change;
mod judge;
mod listener;
mod open;
mod resolve;

use std::io;
use std::sync::mpsc;
use std::thread;

use rustix::io::Errno;

use crate::confine::{FileRules, landlock};
use caller::Caller;
use judge::Judge;
use listener::{Answer, Listener, Notification};

/// Runs `start` on a thread whose children are bound by the rules, and serves them until this process exits.
///
/// Landlock binds a thread and what that starts, so the monitor's other threads stay free. The broker is bound
/// too, to the writable folders, and the command's layer lies within the broker's, or the kernel would not let
/// the broker read the command's memory.
pub(crate) fn supervise<T: Send + 'static>(
    rules: FileRules,
    start: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let (report, started) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let (hand_over, handed) = mpsc::channel();
        let (judge, failed) = (Judge::new(rules.clone()), report.clone());
        let spawned = landlock::restrict_broker(&rules).and_then(|()| {
            thread::Builder::new().spawn(move || {
                let bound = bind_thread(&rules).map(|listener| drop(hand_over.send(listener)));
                let _ = report.send(bound.and_then(|()| start()));
            })
        });
        match spawned {
            Ok(_) => handed.recv().iter().for_each(|listener| serve(listener, &judge)),
            Err(error) => drop(failed.send(Err(error))),
        }
    })?;
    started.recv().map_err(|_| io::Error::other("the sandbox failed"))?
}

fn bind_thread(rules: &FileRules) -> io::Result<Listener> {
    landlock::restrict_command(rules)?;
    Listener::install(calls::filter(rules.hides_within_writable()).map_err(io::Error::other)?)
}

fn serve(listener: &Listener, judge: &Judge) {
    while let Some(notification) = listener.receive() {
        let answer = answer(listener, judge, &notification);
        listener.answer(notification.id, answer.unwrap_or_else(Answer::Failed));
    }
}

fn answer(listener: &Listener, judge: &Judge, notification: &Notification) -> Result<Answer, Errno> {
    let caller = Caller::open(notification.thread)?;
    // If the caller had died, its number could be another process's by now.
    if !listener.is_waiting(notification.id) {
        return Err(Errno::SRCH);
    }
    change::perform(&caller, judge, calls::decode(&caller, notification)?)
}
