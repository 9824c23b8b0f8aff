//! Whether a plan can be carried out.

use std::collections::{HashMap, HashSet};

use lair_catalog::Catalog;
use lair_config::nearest;

use super::{Plan, Task};
use crate::{choice::MAX_ATTEMPTS, text};

const MAX_TASKS: usize = 2_000;
const MAX_FAULTS: usize = 10;

impl Plan {
    /// The error names the faults, a line each, for a user or for Wyvern to put right.
    pub fn check(&self, catalog: &Catalog) -> Result<(), String> {
        match self.tasks.len() {
            0 => return Err("it has no tasks".to_owned()),
            count if count > MAX_TASKS => {
                return Err(format!(
                    "it has {count} tasks, and {MAX_TASKS} is the limit. Split it into several runs"
                ));
            }
            _ => {}
        }
        let faults =
            self.faults_of_ids().chain(self.unknown_dependencies()).chain(self.unknown_agents(catalog));
        let too_many =
            self.tasks.iter().filter(|task| task.best_of.is_some_and(|count| count > MAX_ATTEMPTS));
        let too_many =
            too_many.map(|task| format!("the task {:?} has a best_of over {MAX_ATTEMPTS}", task.id));
        let mut faults: Vec<_> = faults.chain(too_many).take(MAX_FAULTS).collect();
        if let Some(cycle) = faults.is_empty().then(|| self.cycle()).flatten() {
            faults.push(format!("these tasks depend on each other in a cycle: {}", cycle.join(" → ")));
        }
        if faults.is_empty() { Ok(()) } else { Err(faults.join("\n")) }
    }

    /// Ids name branches, and some file systems do not tell letter case apart.
    fn faults_of_ids(&self) -> impl Iterator<Item = String> {
        let mut seen = HashSet::new();
        self.tasks.iter().filter_map(move |Task { id, title, .. }| {
            if !seen.insert(id.to_lowercase()) {
                return Some(format!("the id {id:?} is a duplicate: give each task its own"));
            }
            let untitled = title.trim().is_empty().then(|| format!("the task {id:?} has no title"));
            text::check_name("id", id).err().or(untitled)
        })
    }

    fn unknown_dependencies(&self) -> impl Iterator<Item = String> {
        let known: HashSet<_> = self.tasks.iter().map(|task| task.id.as_str()).collect();
        let needs = self.tasks.iter().flat_map(|task| task.depends_on.iter().map(move |need| (task, need)));
        needs.filter(move |(_, need)| !known.contains(need.as_str())).map(move |(task, need)| {
            let hint = self.hint_for(need);
            format!("the task {:?} depends on {need:?}, which is not in the plan{hint}", task.id)
        })
    }

    /// The end of a message about an id that no task has.
    pub(crate) fn hint_for(&self, unknown: &str) -> String {
        let meant = nearest(unknown, self.tasks.iter().map(|task| task.id.as_str()));
        meant.map(|id| format!(". Did you mean {id:?}?")).unwrap_or_default()
    }

    fn unknown_agents(&self, catalog: &Catalog) -> impl Iterator<Item = String> {
        let mut seen = HashSet::new();
        self.tasks.iter().filter_map(move |task| {
            let agent = task.agent.as_ref().filter(|agent| seen.insert(*agent))?;
            catalog.agent(agent).err().map(|error| format!("in the task {:?}: {error}", task.id))
        })
    }

    /// The positions of the tasks, each after those that it depends on. What a cycle holds up is left out.
    pub(crate) fn order(&self) -> Vec<usize> {
        let mut waits: Vec<_> = self.tasks.iter().map(|task| task.depends_on.len()).collect();
        let mut dependents: HashMap<&str, Vec<usize>> = HashMap::new();
        for (position, task) in self.tasks.iter().enumerate() {
            task.depends_on.iter().for_each(|need| dependents.entry(need).or_default().push(position));
        }
        let mut order: Vec<_> = (0..waits.len()).filter(|&position| waits[position] == 0).collect();
        let mut next = 0;
        while let Some(&position) = order.get(next) {
            for dependent in dependents.remove(self.tasks[position].id.as_str()).unwrap_or_default() {
                waits[dependent] -= 1;
                order.extend((waits[dependent] == 0).then_some(dependent));
            }
            next += 1;
        }
        order
    }

    /// One cycle, from a task round to the same task.
    fn cycle(&self) -> Option<Vec<&str>> {
        let mut held: HashMap<_, _> = self.tasks.iter().map(|task| (task.id.as_str(), task)).collect();
        for position in self.order() {
            held.remove(self.tasks[position].id.as_str());
        }
        // Each blocked task depends on another blocked one, so following the dependencies must lead to a cycle.
        let mut task = self.tasks.iter().find(|task| held.contains_key(task.id.as_str()))?;
        let mut path = Vec::new();
        while !path.contains(&task.id.as_str()) {
            path.push(task.id.as_str());
            task = task.depends_on.iter().find_map(|need| held.get(need.as_str()).copied())?;
        }
        Some(path.into_iter().skip_while(|id| *id != task.id).chain([task.id.as_str()]).collect())
    }
}
