//! What a report says, in no format yet. Every string here is plain text: much of it comes from the systems tested.

mod html;
mod markdown;

use lair_store::SessionInfo;

use crate::{Assessment, AuditEntry, Finding, RunOutcome, Severity};

const TITLE: &str = "Security assessment report";

enum Block {
    Section(&'static str),
    Finding(Severity, String),
    Paragraph(String),
    Facts(Vec<(&'static str, String)>),
    Verbatim(String),
    Table(&'static [&'static str], Vec<Vec<String>>),
}

pub fn markdown(session: &SessionInfo, assessment: &Assessment) -> String {
    markdown::render(&blocks(session, assessment))
}

pub fn html(session: &SessionInfo, assessment: &Assessment) -> String {
    html::render(&blocks(session, assessment))
}

fn blocks(session: &SessionInfo, assessment: &Assessment) -> Vec<Block> {
    let sections = [
        vec![cover(session, &assessment.runs)],
        summary(assessment),
        scope(assessment),
        findings(assessment),
        recommendations(&assessment.findings),
        runs(&assessment.runs),
    ];
    sections.into_iter().flatten().collect()
}

fn cover(session: &SessionInfo, runs: &[AuditEntry]) -> Block {
    let times = || runs.iter().flat_map(|run| [Some(run.at), run.ended_at]).flatten();
    let [first, last] = [times().min(), times().max()].map(|time| time.map(utc).unwrap_or_default());
    Block::Facts(vec![
        ("Task", session.title.clone()),
        ("Period", format!("{first} to {last} UTC")),
        ("Run by", session.owner.clone()),
        ("Session", session.id.to_string()),
    ])
}

fn summary(Assessment { summary, findings, runs }: &Assessment) -> Vec<Block> {
    let mut blocks = vec![Block::Section("Summary")];
    blocks.extend(summary.iter().flat_map(|text| paragraphs(text)));
    let count = |severity| findings.iter().filter(|finding| finding.severity == severity).count().to_string();
    blocks.push(Block::Table(
        &["Critical", "High", "Medium", "Low", "Info"],
        vec![Severity::ALL.map(count).into()],
    ));
    let unfinished = runs.iter().filter(|run| run.outcome != RunOutcome::Succeeded).count();
    if unfinished > 0 {
        blocks.push(Block::Paragraph(format!(
            "Of {} tool calls, {unfinished} failed, did not finish or did not run. They are listed at the end.",
            runs.len()
        )));
    }
    blocks
}

fn scope(assessment: &Assessment) -> Vec<Block> {
    let listed = |items: Vec<&str>| if items.is_empty() { "nothing".to_owned() } else { items.join(", ") };
    let mut targets: Vec<_> =
        assessment.runs.iter().flat_map(|run| &run.targets).map(String::as_str).collect();
    targets.sort_unstable();
    targets.dedup();
    let facts = vec![("In scope", listed(assessment.scope())), ("Aimed at", listed(targets))];
    vec![Block::Section("Scope"), Block::Facts(facts)]
}

fn findings(Assessment { findings, runs, .. }: &Assessment) -> Vec<Block> {
    let mut blocks = vec![Block::Section("Findings")];
    blocks.push(Block::Paragraph(match findings.is_empty() {
        true => "None were recorded. That does not show that the systems are secure.".to_owned(),
        false => "The evidence is quoted from each tool's output. Titles, severities and remedies are a model's judgement."
            .to_owned(),
    }));
    for (number, finding) in (1..).zip(findings) {
        let mut facts = vec![("Target", finding.target.clone())];
        if let Some(run) = runs.iter().find(|run| run.number == finding.run) {
            facts.push(("Shown by", format!("run {}, {} (call {})", run.number, run.tool, run.call_id)));
            facts.extend(run.command.clone().map(|command| ("Command", command)));
        }
        blocks.push(Block::Finding(finding.severity, format!("{number}. {}", finding.title)));
        blocks.extend([Block::Facts(facts), Block::Verbatim(finding.evidence.clone())]);
        blocks.extend(paragraphs(&finding.remedy));
    }
    blocks
}

fn recommendations(findings: &[Finding]) -> Vec<Block> {
    let row = |(number, finding): (u32, &Finding)| {
        vec![number.to_string(), finding.severity.to_string(), finding.target.clone(), finding.remedy.clone()]
    };
    let body = match findings {
        [] => Block::Paragraph("None.".to_owned()),
        _ => {
            Block::Table(&["Finding", "Severity", "Target", "Remedy"], (1..).zip(findings).map(row).collect())
        }
    };
    vec![Block::Section("Recommendations"), body]
}

fn runs(runs: &[AuditEntry]) -> Vec<Block> {
    let row = |run: &AuditEntry| {
        let (call, outcome) = run.describe();
        vec![run.number.to_string(), utc(run.at), call, outcome]
    };
    vec![
        Block::Section("Tool calls"),
        Block::Table(&["Run", "Time (UTC)", "Command", "Outcome"], runs.iter().map(row).collect()),
    ]
}

fn paragraphs(text: &str) -> impl Iterator<Item = Block> {
    text.lines().filter(|line| !line.trim().is_empty()).map(|line| Block::Paragraph(line.to_owned()))
}

fn utc(time: jiff::Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S").to_string()
}
