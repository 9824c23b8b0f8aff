//! Decides what a command may change. It refuses with the errors that mounts would give, so that programs and
//! hints see the same under every back end.

use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use rustix::io::{Errno, Result};

use super::resolve::{Entry, Held};
use crate::claims::{Claims, SHARED};
use crate::confine::{FileRules, Grant, Rule, governing};
use crate::layout::is_within;

pub(super) struct Judge {
    rules: Vec<Rule>,
    claims: Option<Claims>,
}

/// A part of the file system that can be written. As between mounts, nothing is renamed or linked from one to
/// another, so a file never leaves the rules that it is under.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Area<'a> {
    Writable(&'a Path),
    /// `/tmp` or `/dev/shm`, where only what the session has made is its own.
    Shared(&'static str),
}

impl Judge {
    pub fn new(rules: FileRules) -> Self {
        Self { rules: rules.rules, claims: rules.claims.map(|folder| Claims::at(folder.into())) }
    }

    /// Where `file` lies, if its content and properties may be changed.
    pub fn may_change(&self, file: &Held, path: &Path) -> Result<Area<'_>> {
        match self.area(path)? {
            Area::Shared(_) if !self.owns(file, path) => Err(Errno::ROFS),
            area => Ok(area),
        }
    }

    pub fn may_create(&self, entry: &Entry) -> Result<Area<'_>> {
        let path = entry.real_path()?;
        let folder = path.parent().ok_or(Errno::ROFS)?;
        match self.area(&path)? {
            Area::Shared(top) if folder != Path::new(top) && !self.owns(&entry.folder, folder) => {
                Err(Errno::ROFS)
            }
            area => Ok(area),
        }
    }

    /// Whether `file` may be removed from where it is, be it by a rename or by one onto it.
    pub fn may_displace(&self, file: &Held) -> Result<Area<'_>> {
        let path = file.real_path()?;
        let holds_a_rule = self.rules.iter().any(|rule| is_within(rule.path(), &path));
        let is_in_writable = || matches!(path.parent().map(|it| self.area(it)), Some(Ok(Area::Writable(_))));
        match holds_a_rule {
            true if is_in_writable() => Err(Errno::BUSY),
            true => Err(Errno::ROFS),
            false => self.may_change(file, &path),
        }
    }

    /// Records that the session has made this.
    pub fn created(&self, area: Area<'_>, file: impl FnOnce() -> Result<Held>) {
        if let Some(claims) = self.claims_in(area)
            && let Ok(file) = file()
        {
            claims.add(file.0.as_fd());
        }
    }

    /// Records that this has lost a name.
    pub fn displaced(&self, area: Area<'_>, file: &Held) {
        if let Some(claims) = self.claims_in(area) {
            claims.release(file.0.as_fd());
        }
    }

    pub fn expects_socket(&self, area: Area<'_>, path: PathBuf) {
        if let Some(claims) = self.claims_in(area) {
            claims.add_socket(&path);
        }
    }

    fn area(&self, path: &Path) -> Result<Area<'_>> {
        match governing(&self.rules, path) {
            Some(rule) if rule.grant == Grant::Write => Ok(Area::Writable(rule.path())),
            Some(_) => Err(Errno::ROFS),
            None => {
                let shared = SHARED.into_iter().find(|top| is_within(path, top.as_ref()));
                shared.filter(|_| self.claims.is_some()).map(Area::Shared).ok_or(Errno::ROFS)
            }
        }
    }

    fn owns(&self, file: &Held, path: &Path) -> bool {
        self.claims.as_ref().is_some_and(|claims| claims.has(file.0.as_fd(), path))
    }

    fn claims_in(&self, area: Area<'_>) -> Option<&Claims> {
        self.claims.as_ref().filter(|_| matches!(area, Area::Shared(_)))
    }
}
