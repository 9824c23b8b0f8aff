//! Reverts each changed part of the source in turn, to find those that no test notices.

use lair_protocol::text::diff::{self, DiffTag};
use lair_snapshots::Version;

use crate::{
    roles::{Change, Parted, exact_text, names},
    trials::{Trials, Unproven, Variant},
};

/// Each is named by its file and its lines in the new version.
pub(crate) async fn unnoticed(trials: &mut Trials<'_>, change: &Change) -> Result<Vec<String>, Unproven> {
    trials.whole_control().await?;
    let sources =
        change.files.iter().filter(|file| file.old_code != file.new && !names::is_prose(&file.path));
    let all: Vec<_> =
        sources.flat_map(|file| reverted(file).into_iter().map(move |hunk| (file, hunk))).collect();
    let mut unnoticed = Vec::new();
    for (index, (file, (lines, version))) in all.iter().enumerate() {
        let name = format!("{}{lines}", file.path.display());
        let label = format!("without {name} ({} of {})", index + 1, all.len());
        let outcome =
            trials.first_run(&Variant::new([(file.path.clone(), version.clone())].into(), label)).await?;
        if trials.holds(&outcome) {
            unnoticed.push(name);
        }
    }
    Ok(unnoticed)
}

/// The file without each of its hunks. One that is new, deleted or binary is a single hunk.
fn reverted(file: &Parted) -> Vec<(String, Option<Version>)> {
    let texts = exact_text(&file.old_code).zip(exact_text(&file.new)).filter(|(old, new)| old != new);
    let (Some((old, new)), Some(Version { mode, .. })) = (texts, &file.new) else {
        return vec![(String::new(), file.old_code.clone())];
    };
    let [old_lines, new_lines] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let steps = diff::steps(&old_lines, &new_lines, None);
    let hunks = steps.iter().map(|step| step.as_tag_tuple()).filter(|(tag, ..)| *tag != DiffTag::Equal);
    hunks
        .map(|(_, before, after)| {
            let content =
                [&new_lines[..after.start], &old_lines[before], &new_lines[after.end..]].concat().concat();
            let lines = match after.len() {
                0 | 1 => format!(":{}", after.start + 1),
                _ => format!(":{}-{}", after.start + 1, after.end),
            };
            (lines, Some(Version { mode: *mode, content: content.into_bytes() }))
        })
        .collect()
}
