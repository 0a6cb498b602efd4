//! The `otlp` sink: each turn as a trace, over OTLP/HTTP with protobuf. A record is a span.

mod endpoint;
mod outline;
mod settling;
mod spans;
mod tracer;
mod turn;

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

use super::feed::Feed;
use super::{Failure, Origin, Record, Sink, client};
use crate::config::SinkSettings;
use crate::event::Event;
use endpoint::Endpoint;
use spans::Attributes;
use tracer::Tracer;

pub struct Otlp {
    endpoint: Endpoint,
    resource: Resource,
    tracer: Tracer,
    rejected: u64,
}

impl Otlp {
    pub fn new(settings: &SinkSettings, origin: Origin, feed: Feed) -> Result<Otlp> {
        let mut attributes = Attributes::default();
        attributes
            .text("service.name", Some("argos"))
            .text("host.id", Some(origin.host_id))
            .text("host.name", origin.host)
            .text("user.name", origin.user)
            .text("argos.team", origin.team);
        let resource = Resource {
            attributes: attributes.0,
            ..Resource::default()
        };
        Ok(Otlp {
            endpoint: Endpoint::new(settings)?,
            resource,
            tracer: Tracer::new(feed),
            rejected: 0,
        })
    }

    /// Encoded messages of one type merge when they are joined, so no span is encoded twice.
    fn body(&self, records: &[Record]) -> Vec<u8> {
        let (name, version) = ("argos".into(), env!("CARGO_PKG_VERSION").into());
        let scope = Some(InstrumentationScope {
            name,
            version,
            ..InstrumentationScope::default()
        });
        let mut scope_spans = ScopeSpans {
            scope,
            ..ScopeSpans::default()
        }
        .encode_to_vec();
        records
            .iter()
            .for_each(|record| scope_spans.extend_from_slice(&record.bytes));
        let resource = ResourceSpans {
            resource: Some(self.resource.clone()),
            ..ResourceSpans::default()
        };
        let (mut resource_spans, mut request) = (resource.encode_to_vec(), Vec::new());
        // The numbers are those of `ResourceSpans.scope_spans` and of the request's `resource_spans`.
        prost::encoding::bytes::encode(2, &scope_spans, &mut resource_spans);
        prost::encoding::bytes::encode(1, &resource_spans, &mut request);
        request
    }
}

impl Sink for Otlp {
    fn stage(&mut self, events: Vec<Event>, caught_up: bool) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        self.tracer.trace(events, caught_up, |seq, span| {
            records.push(Record {
                seq,
                bytes: ScopeSpans {
                    spans: vec![span],
                    ..ScopeSpans::default()
                }
                .encode_to_vec(),
            });
        })?;
        Ok(records)
    }

    fn send(&mut self, records: &[Record]) -> Result<(), Failure> {
        let Endpoint { client, url, gzip } = &self.endpoint;
        let request = client
            .post(url.clone())
            .header(CONTENT_TYPE, "application/x-protobuf");
        let reply = client::exchange(client::with_body(request, self.body(records), *gzip))?;
        // The protocol lets a client repeat a request after these four statuses and no other.
        reply.verdict().map_err(|failure| match failure {
            Failure::Retry { reason, .. } if !matches!(reply.status.as_u16(), 429 | 502..=504) => {
                Failure::Refused(reason)
            }
            other => other,
        })?;
        let partial = ExportTraceServiceResponse::decode(&*reply.body)
            .ok()
            .and_then(|reply| reply.partial_success);
        self.rejected = partial.map_or(0, |partial| {
            partial.rejected_spans.clamp(0, records.len() as i64) as u64
        });
        Ok(())
    }

    fn take_rejected(&mut self) -> u64 {
        std::mem::take(&mut self.rejected)
    }

    fn preview(&self, records: &[Record]) -> Result<Vec<u8>> {
        let request = ExportTraceServiceRequest::decode(&*self.body(records))?;
        Ok((serde_json::to_string(&request)? + "\n").into())
    }

    fn memory(&self) -> Option<Vec<u8>> {
        self.tracer.memory()
    }

    fn recall(&mut self, memory: Option<&[u8]>) {
        self.tracer.recall(memory);
    }

    fn expect_more(&mut self) {
        self.tracer.expects_more = true;
    }

    fn wake_in(&self) -> Option<Duration> {
        self.tracer.wake_in
    }
}
