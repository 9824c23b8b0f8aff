//! A session's security assessment: its scope, findings and report, and command tools that are run by hand.

use std::sync::Arc;

use axum::{
    http::header,
    response::{IntoResponse, Response, sse},
};
use futures_util::{StreamExt, stream};
use lair_assessment::{Assessment, AuditEntry, Finding, report};
use lair_catalog::CommandTool;
use lair_protocol::Arguments;
use lair_runtime::workbench::{Activity, Workbench};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{Api, sessions::Id};
use crate::{
    app::blocking,
    error::{ApiError, Result},
    extract::{Json, Query, event_stream},
    hub::Handle,
};

/// Pieces of output that wait for a slow client. Further ones are dropped, and the run's stored output has them.
const BACKLOG: usize = 128;

pub(super) fn routes() -> Api {
    Api::new()
        .routes(routes!(get_assessment))
        .routes(routes!(get_report))
        .routes(routes!(list_command_tools, run_command_tool))
}

#[derive(Serialize, ToSchema)]
#[schema(as = Assessment)]
struct AssessmentView {
    summary: Option<String>,
    /// The gravest first.
    findings: Vec<Finding>,
    /// The oldest first, with those that were refused.
    runs: Vec<ToolRun>,
}

#[derive(Serialize, ToSchema)]
struct ToolRun {
    #[serde(flatten)]
    entry: AuditEntry,
    /// Once it has ended.
    output: Option<String>,
}

/// The session's findings, and each run of a command tool with its output.
#[utoipa::path(get, path = "/sessions/{id}/assessment", params(Id), responses((status = OK, body = AssessmentView)))]
async fn get_assessment(session: Handle) -> Result<Json<AssessmentView>> {
    blocking(move || {
        let store = session.app().runtime.store();
        let Assessment { summary, findings, runs } = Assessment::of(store, session.id())?;
        let mut outputs = Assessment::outputs(store, session.id())?;
        // Only the operator is told where the server keeps its files.
        let workspace = session.view()?.workspace;
        let run = |entry: AuditEntry| ToolRun {
            output: outputs.remove(&entry.number),
            entry: AuditEntry { workspace: workspace.clone(), ..entry },
        };
        Ok(Json(AssessmentView { summary, findings, runs: runs.into_iter().map(run).collect() }))
    })
    .await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ReportQuery {
    /// `markdown`, which is the default, or `html`.
    format: Option<String>,
}

/// The report as a file, as `lair report` writes it.
#[utoipa::path(get, path = "/sessions/{id}/report", params(Id, ReportQuery), responses((status = OK, body = String, content_type = "text/markdown")))]
async fn get_report(session: Handle, Query(query): Query<ReportQuery>) -> Result<impl IntoResponse> {
    let (render, kind, ending): (fn(&_, &_) -> String, _, _) = match query.format.as_deref() {
        None | Some("markdown" | "md") => (report::markdown, "text/markdown", "md"),
        Some("html") => (report::html, "text/html", "html"),
        Some(_) => return Err(ApiError::invalid("`format` must be markdown or html")),
    };
    let (id, store) = (session.id(), session.app().runtime.store().clone());
    let text = blocking(move || match Assessment::of(&store, id)? {
        assessment if assessment.runs.is_empty() => Err(ApiError::conflict(
            "NOTHING_TO_DO",
            "this session has called no command tool, so there is nothing to report",
        )),
        assessment => Ok(render(&store.get(id)?, &assessment)),
    });
    let headers = [
        (header::CONTENT_TYPE, format!("{kind}; charset=utf-8")),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"report-{}.{ending}\"", id.short())),
    ];
    Ok((headers, text.await?))
}

#[derive(Serialize, ToSchema)]
struct CommandTools {
    /// What a tool with a target may be aimed at.
    scope: Vec<String>,
    tools: Vec<CommandToolView>,
}

#[derive(Serialize, ToSchema)]
struct CommandToolView {
    name: String,
    description: String,
    /// A JSON Schema.
    parameters: Value,
    needs_confirmation: bool,
}

/// The scope and the command tools of the session's owner.
#[utoipa::path(get, path = "/sessions/{id}/tools", params(Id), responses((status = OK, body = CommandTools)))]
async fn list_command_tools(session: Handle) -> Result<Json<CommandTools>> {
    let (workbench, _place) = blocking(move || session.workbench()).await?;
    let view = |tool: &Arc<CommandTool>| CommandToolView {
        name: tool.name.clone(),
        description: tool.description.clone(),
        parameters: tool.spec().parameters,
        needs_confirmation: tool.needs_confirmation,
    };
    let scope = workbench.scope().entries().iter().map(ToString::to_string).collect();
    Ok(Json(CommandTools { scope, tools: workbench.tools().all().map(view).collect() }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewToolRun {
    tool: String,
    #[serde(default)]
    #[schema(value_type = std::collections::HashMap<String, Value>)]
    arguments: Arguments,
    /// The user has confirmed this very run, which a tool with `needs_confirmation` needs.
    #[serde(default)]
    confirmed: bool,
}

#[derive(Serialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ToolRunNews {
    Started {
        command: String,
    },
    Output {
        text: String,
    },
    /// With the cause, if it was refused or has failed.
    Ended {
        failure: Option<String>,
    },
}

/// Runs a command tool under the session's scope and rules, as server-sent events. Closing the stream stops it.
#[utoipa::path(post, path = "/sessions/{id}/tools", params(Id), responses((status = OK, body = ToolRunNews, content_type = "text/event-stream")))]
async fn run_command_tool(session: Handle, Json(run): Json<NewToolRun>) -> Result<Response> {
    let (workbench, place) = blocking(move || session.workbench()).await?;
    let tool = workbench.tools().all().find(|tool| tool.name == run.tool).cloned();
    let tool =
        tool.ok_or_else(|| ApiError::not_found(format!("there is no command tool {:.80?}", run.tool)))?;
    let tool = if run.confirmed { workbench.confirmed(&tool) } else { tool };
    let ((news, backlog), cancel) = (mpsc::channel(BACKLOG), CancellationToken::new());
    let reader = (backlog, cancel.clone().drop_guard());
    tokio::spawn(async move {
        let failure = call(&workbench, tool, run.arguments, news.clone(), &cancel).await;
        drop(place);
        let _ = news.send(ToolRunNews::Ended { failure }).await;
    });
    let events = stream::unfold(reader, |mut reader| async {
        Some((sse::Event::default().json_data(reader.0.recv().await?), reader))
    });
    Ok(event_stream(events.boxed()))
}

/// Returns why it failed, if it did.
async fn call(
    workbench: &Workbench,
    tool: Arc<CommandTool>,
    arguments: Arguments,
    news: mpsc::Sender<ToolRunNews>,
    cancel: &CancellationToken,
) -> Option<String> {
    let watch = move |activity: Activity<'_>| {
        let _ = news.try_send(match activity {
            Activity::Started(line) => ToolRunNews::Started { command: line.to_owned() },
            Activity::Output(_, text) => ToolRunNews::Output { text: text.to_owned() },
        });
    };
    match workbench.call(tool, arguments, watch, cancel).await {
        Ok(called) => called.failure().map(str::to_owned),
        Err(error) => Some(error.to_string()),
    }
}
