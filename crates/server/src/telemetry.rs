//! Traces and metrics over OTLP, if the operator names an endpoint. They hold names and counts, and no text.

use std::{
    collections::HashMap,
    time::{Instant, SystemTime},
};

use lair_protocol::{Ending, Event, SessionId};
use lair_runtime::Error;
use opentelemetry::{
    Context, KeyValue,
    metrics::{Counter, Histogram, MeterProvider},
    trace::{Span as _, Status, TraceContextExt, Tracer, TracerProvider},
};
use opentelemetry_otlp::{ExporterBuildError, MetricExporter, SpanExporter, WithExportConfig};
use opentelemetry_sdk::{
    Resource,
    metrics::SdkMeterProvider,
    trace::{SdkTracer, SdkTracerProvider, Span},
};

pub(crate) struct Telemetry(Option<Exporters>);

struct Exporters {
    traces: SdkTracerProvider,
    metrics: SdkMeterProvider,
    tracer: SdkTracer,
    requests: Counter<u64>,
    tokens: Counter<u64>,
    calls: Counter<u64>,
    turns: Histogram<f64>,
}

/// One session's turn under way.
pub(crate) struct Trace {
    turn: Context,
    began: Instant,
    /// Since when the next reply has been awaited.
    asked: SystemTime,
    calls: HashMap<String, Span>,
}

impl Telemetry {
    pub async fn start(endpoint: Option<String>) -> Result<Self, Error> {
        let Some(endpoint) = endpoint else { return Ok(Self(None)) };
        // The exporters' HTTP client blocks, also while it is made.
        let made = tokio::task::spawn_blocking(move || Exporters::new(endpoint.trim_end_matches('/'))).await;
        let made = made.map_err(Error::failed)?;
        made.map(|it| Self(Some(it))).map_err(|error| Error::Usage(format!("cannot export to OTLP: {error}")))
    }

    pub async fn flush(&self) {
        let Some(Exporters { traces, metrics, .. }) = &self.0 else { return };
        let (traces, metrics) = (traces.clone(), metrics.clone());
        let _ = tokio::task::spawn_blocking(move || (traces.shutdown(), metrics.shutdown())).await;
    }

    /// `route` is a pattern, never a URL, which may hold a token.
    pub fn count_request(&self, route: Option<&str>, status: u16) {
        let Some(exporters) = &self.0 else { return };
        let route = KeyValue::new("http.route", route.unwrap_or_default().to_owned());
        exporters.requests.add(1, &[route, KeyValue::new("http.response.status_code", i64::from(status))]);
    }

    pub fn record(&self, session: SessionId, trace: &mut Option<Trace>, event: &Event) {
        let Some(exporters) = &self.0 else { return };
        if let Event::TurnStarted { .. } = event {
            let mut span = exporters.tracer.start("invoke_agent");
            span.set_attribute(KeyValue::new("gen_ai.conversation.id", session.to_string()));
            let (turn, asked) = (Context::new().with_span(span), SystemTime::now());
            *trace = Some(Trace { turn, began: Instant::now(), asked, calls: HashMap::new() });
        }
        if let Some(under_way) = trace {
            exporters.record(under_way, event);
        }
        if let Event::TurnFinished { .. } = event {
            *trace = None;
        }
    }
}

impl Exporters {
    fn new(endpoint: &str) -> Result<Self, ExporterBuildError> {
        lair_http::install_crypto();
        let resource = Resource::builder_empty().with_service_name("lair").build();
        let spans =
            SpanExporter::builder().with_http().with_endpoint(format!("{endpoint}/v1/traces")).build()?;
        let values =
            MetricExporter::builder().with_http().with_endpoint(format!("{endpoint}/v1/metrics")).build()?;
        let traces =
            SdkTracerProvider::builder().with_resource(resource.clone()).with_batch_exporter(spans).build();
        let metrics =
            SdkMeterProvider::builder().with_resource(resource).with_periodic_exporter(values).build();
        let meter = metrics.meter("lair");
        Ok(Self {
            tracer: traces.tracer("lair"),
            requests: meter.u64_counter("lair.requests").build(),
            tokens: meter.u64_counter("lair.tokens").build(),
            calls: meter.u64_counter("lair.tool_calls").build(),
            turns: meter.f64_histogram("lair.turn.duration").with_unit("s").build(),
            traces,
            metrics,
        })
    }

    fn record(&self, trace: &mut Trace, event: &Event) {
        match event {
            Event::AssistantMessage(reply) => {
                let model = KeyValue::new("gen_ai.response.model", reply.model.clone());
                let span = self.tracer.span_builder("chat").with_start_time(trace.asked);
                let mut span =
                    span.with_attributes([model.clone()]).start_with_context(&self.tracer, &trace.turn);
                for (kind, count) in
                    [("input", reply.usage.input_tokens), ("output", reply.usage.output_tokens)]
                {
                    span.set_attribute(KeyValue::new(format!("gen_ai.usage.{kind}_tokens"), count as i64));
                    self.tokens.add(count, &[model.clone(), KeyValue::new("gen_ai.token.type", kind)]);
                }
            }
            Event::ToolCall(call) => {
                let span = self.tracer.start_with_context("execute_tool", &trace.turn);
                trace.calls.insert(call.call_id.clone(), span);
            }
            Event::ToolResult(result) => {
                let name = KeyValue::new("gen_ai.tool.name", result.name.clone());
                if let Some(mut span) = trace.calls.remove(&result.call_id) {
                    span.set_attribute(name.clone());
                    span.set_status(if result.is_error { Status::error("failed") } else { Status::Ok });
                }
                self.calls.add(1, &[name, KeyValue::new("lair.is_error", result.is_error)]);
            }
            Event::TurnFinished { reason, .. } => {
                let name = serde_json::json!(reason).as_str().unwrap_or_default().to_owned();
                let span = trace.turn.span();
                let status = if *reason == Ending::Done { Status::Ok } else { Status::error(name.clone()) };
                span.set_status(status);
                span.end();
                self.turns.record(trace.began.elapsed().as_secs_f64(), &[KeyValue::new("lair.reason", name)]);
            }
            Event::UserMessage(_) => {}
            _ => return,
        }
        trace.asked = SystemTime::now();
    }
}
