//! `generate_report`: how a model records findings. It takes none whose evidence no tool has printed.

use async_trait::async_trait;
use lair_protocol::{
    Arguments, CallKind, Description, SessionId, Tool, ToolCall, ToolContext, ToolError, ToolOutput,
    ToolSpec, args, transcript::literal,
};
use lair_store::Store;

use super::findings::{Finding, Revision, RunOutput};

const NAME: &str = "generate_report";

pub struct GenerateReport {
    pub store: Store,
    pub session: SessionId,
}

impl GenerateReport {
    /// Shows a call as the findings that it hands in.
    pub fn describe(call: &ToolCall) -> Option<Description> {
        let revision: Revision = (call.name == NAME).then(|| args::parse(&call.arguments).ok())??;
        let line = |Finding { severity, title, target, remedy, .. }: &Finding| {
            format!("- **{severity}: {}** ({}). {}\n", literal(title), literal(target), literal(remedy))
        };
        let withdrawn = revision.withdraw.iter().map(|title| format!("- Withdrawn: {}\n", literal(title)));
        let list: String = revision.findings.iter().map(line).chain(withdrawn).collect();
        let mut description = Description::new(CallKind::Record, "Record findings", "");
        description.markdown = Some(format!("{}\n\n{list}", literal(&revision.summary.unwrap_or_default())));
        Some(description)
    }
}

#[async_trait]
impl Tool for GenerateReport {
    fn spec(&self) -> ToolSpec {
        args::spec::<Revision>(
            &self.name(),
            "Add findings to this session's report. One with the title and target of an earlier one replaces it. All \
             text is plain, not Markdown.",
        )
    }

    fn name(&self) -> String {
        NAME.to_owned()
    }

    fn is_for_specialists(&self) -> bool {
        true
    }

    /// The tool writes no file, so the evidence may safely quote a masked secret.
    fn announces_writes(&self) -> bool {
        true
    }

    async fn run(&self, arguments: &Arguments, _: &dyn ToolContext) -> Result<ToolOutput, ToolError> {
        let lost = |cause: &dyn std::fmt::Display| ToolError(format!("Nothing was recorded: {cause}"));
        let mut revision: Revision = args::parse(arguments)?;
        let outputs = RunOutput::all(&self.store, self.session).map_err(|error| lost(&error))?;
        let faults = revision.findings.iter_mut().filter_map(|finding| {
            tie(finding, &outputs).err().map(|fault| format!("\n- {:.80?}: {fault}", finding.title))
        });
        let faults: String = faults.collect();
        if !faults.is_empty() {
            return Err(lost(&format!("correct these, and send all again.{faults}")));
        }
        let findings = revision.store(&self.store, self.session).map_err(|error| lost(&error))?;
        let line =
            |finding: &Finding| format!("\n- {}: {} ({})", finding.severity, finding.title, finding.target);
        Ok(ToolOutput::text(format!(
            "Recorded. lair offers the user the report, whose findings are:{}",
            if findings.is_empty() { " none".to_owned() } else { findings.iter().map(line).collect() }
        )))
    }
}

/// Links the finding to the newest run whose output has its evidence.
fn tie(finding: &mut Finding, outputs: &[RunOutput]) -> Result<(), &'static str> {
    let Finding { title, target, evidence, remedy, .. } = &*finding;
    if [title, target, evidence, remedy].iter().any(|text| text.trim().is_empty()) {
        return Err("no field may be empty.");
    }
    let mut showing = outputs.iter().filter(|output| output.shows(evidence)).peekable();
    showing.peek().ok_or(
        "no one run has printed each line of its evidence. Copy the lines exactly, without comment.",
    )?;
    let output = showing.find(|output| output.is_about(target));
    finding.run =
        output.ok_or("the run with this evidence had another target. Give its host, HOST:PORT or URL.")?.run;
    Ok(())
}
