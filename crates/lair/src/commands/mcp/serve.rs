//! `lair mcp serve`: the command tools, for other MCP clients.

use std::{
    io,
    os::fd::{AsFd, BorrowedFd},
    process::ExitCode,
    sync::Arc,
};

use lair_catalog::CommandTool;
use lair_runtime::{
    Host,
    workbench::{Activity, Called, Workbench},
};
use lair_terminal::{Signals, exit::INTERRUPTED};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
        Tool, ToolAnnotations,
    },
    service::RequestContext,
};
use tokio::{fs::File, sync::mpsc};

use crate::{
    commands::tools,
    flags::AgentFlags,
    outcome::{Failure, Outcome},
};

/// Pieces of output that wait for a slow client. Further ones are left out of the progress, not of the result.
const PROGRESS_BACKLOG: usize = 64;

pub async fn serve(flags: &AgentFlags, host: Arc<Host>) -> Outcome {
    let (server, mut signals) = (Server(tools::workbench(host, flags, "mcp")?), Signals::new()?);
    let open = |stream: BorrowedFd<'_>| stream.try_clone_to_owned().map(|copy| File::from_std(copy.into()));
    let stdio = (open(io::stdin().as_fd())?, open(io::stdout().as_fd())?);
    let served = async {
        let running = server.serve(stdio).await;
        let running =
            running.map_err(|error| Failure::failed(format!("no MCP client connected: {error}")))?;
        running.waiting().await.map_err(Failure::failed)
    };
    // Calls that are still running are dropped, which ends their programs and closes their audit entries.
    tokio::select! {
        served = served => served.map(|_| ExitCode::SUCCESS),
        () = signals.next() => Ok(INTERRUPTED.into()),
    }
}

struct Server(Workbench);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("lair", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.tools().all().map(|tool| declare(tool)).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = self.0.tools().get(&request.name);
        let tool = tool.map_err(|error| ErrorData::invalid_params(error.to_string(), None))?.clone();
        let (pieces, output) = mpsc::channel(PROGRESS_BACKLOG);
        let watch = move |activity: Activity<'_>| {
            if let Activity::Output(_, text) = activity {
                let _ = pieces.try_send(text.to_owned());
            }
        };
        let call = self.0.call(tool, request.arguments.unwrap_or_default(), watch, &context.ct);
        let (called, ()) = tokio::join!(call, report_progress(output, &context));
        let Called { is_error, content, .. } =
            called.map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        let content = vec![ContentBlock::text(content)];
        Ok(if is_error { CallToolResult::error(content) } else { CallToolResult::success(content) }.into())
    }
}

fn declare(tool: &CommandTool) -> Tool {
    let spec = tool.spec();
    let schema = spec.parameters.as_object().cloned().unwrap_or_default();
    Tool::new(spec.name, spec.description, schema)
        .with_annotations(ToolAnnotations::new().open_world(tool.has_targets()))
}

async fn report_progress(mut output: mpsc::Receiver<String>, context: &RequestContext<RoleServer>) {
    let Some(token) = context.meta.get_progress_token() else { return };
    let mut bytes = 0;
    while let Some(text) = output.recv().await {
        bytes += text.len();
        let progress = ProgressNotificationParam::new(token.clone(), bytes as f64).with_message(text);
        let _ = context.peer.notify_progress(progress).await;
    }
}
