//! The `otlp` sink: each turn as a trace, over OTLP/HTTP with protobuf. A record is a span.

mod endpoint;
mod flush;
mod held;
mod ids;
mod session;
mod sessions;
mod spans;
mod tracer;

use std::time::Duration;

use anyhow::Result;
use opentelemetry_proto::tonic::collector::trace::v1::{
    ExportTraceServiceRequest, ExportTraceServiceResponse,
};
use opentelemetry_proto::tonic::common::v1::InstrumentationScope;
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans};
use prost::Message;
use reqwest::header::CONTENT_TYPE;

use super::labels::HostLabels;
use super::outlet::Outlet;
use super::reader::{EventReader, Step};
use super::sink::{Accepted, Record, Sink};
use crate::config::SinkSettings;
use crate::http::{Failure, client};
use endpoint::Endpoint;
use flush::Run;
use spans::Attributes;
use tracer::Tracer;

pub struct Otlp {
    endpoint: Endpoint,
    resource: Resource,
    tracer: Tracer,
}

impl Otlp {
    pub fn new(settings: &SinkSettings, url: Option<&str>, labels: HostLabels) -> Result<Otlp> {
        let mut attributes = Attributes::default();
        attributes
            .text("service.name", Some("argos"))
            .text("host.id", Some(labels.host_id))
            .text("host.name", labels.host)
            .text("user.name", labels.user)
            .text("argos.team", labels.team);
        let resource = Resource {
            attributes: attributes.0,
            ..Resource::default()
        };
        Ok(Otlp {
            endpoint: Endpoint::new(settings, url)?,
            resource,
            tracer: Tracer::default(),
        })
    }

    /// A request. Encoded messages of one type merge when they are joined, so no span is encoded twice.
    fn body(&self, records: &[Record]) -> Vec<u8> {
        let scope = Some(InstrumentationScope {
            name: "argos".into(),
            version: env!("CARGO_PKG_VERSION").into(),
            ..InstrumentationScope::default()
        });
        let mut scope_spans = ScopeSpans {
            scope,
            ..ScopeSpans::default()
        }
        .encode_to_vec();
        for record in records {
            scope_spans.extend_from_slice(&record.bytes);
        }
        let resource = ResourceSpans {
            resource: Some(self.resource.clone()),
            ..ResourceSpans::default()
        };
        let mut resource_spans = resource.encode_to_vec();
        let mut request = Vec::new();
        // The numbers are those of `ResourceSpans.scope_spans` and of the request's `resource_spans`.
        prost::encoding::bytes::encode(2, &scope_spans, &mut resource_spans);
        prost::encoding::bytes::encode(1, &resource_spans, &mut request);
        request
    }
}

impl Sink for Otlp {
    fn encode(&mut self, step: Step, outlet: &mut Outlet) -> Result<Vec<Record>> {
        let run = if outlet.is_watching() {
            Run::Watcher
        } else {
            Run::Single
        };
        let mut records = Vec::new();
        self.tracer.trace(step, outlet.reader(), run, |seq, span| {
            let alone = ScopeSpans {
                spans: vec![span],
                ..ScopeSpans::default()
            };
            records.push(Record {
                seq,
                bytes: alone.encode_to_vec(),
            });
        })?;
        Ok(records)
    }

    fn send(&self, records: &[Record]) -> Result<Accepted, Failure> {
        let Endpoint {
            client,
            url,
            encoding,
            time_limit,
        } = &self.endpoint;
        let request = client
            .post(url.clone())
            .header(CONTENT_TYPE, "application/x-protobuf");
        let request = client::with_body(request, self.body(records), *encoding);
        let reply = client::exchange(request, *time_limit)?;
        // The protocol lets a client repeat a request after these four statuses and no other.
        reply.verdict().map_err(|failure| match failure {
            Failure::Retry { reason, .. } if !matches!(reply.status.as_u16(), 429 | 502..=504) => {
                Failure::Rejected(reason)
            }
            other => other,
        })?;
        let response = ExportTraceServiceResponse::decode(&*reply.body).unwrap_or_default();
        let rejected = response.partial_success.unwrap_or_default().rejected_spans;
        Ok(Accepted {
            rejected: rejected.clamp(0, records.len() as i64) as u64,
        })
    }

    fn preview(&self, records: &[Record]) -> Result<Vec<u8>> {
        let request = ExportTraceServiceRequest::decode(&*self.body(records))?;
        Ok((serde_json::to_string(&request)? + "\n").into())
    }

    fn save_state(&self) -> Option<Vec<u8>> {
        self.tracer.save_state()
    }

    fn restore_state(&mut self, state: &[u8], reader: &mut EventReader) -> Result<()> {
        self.tracer.restore_state(state, reader)
    }

    fn wake_in(&self) -> Option<Duration> {
        self.tracer.wake_in
    }
}
