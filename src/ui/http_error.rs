//! The page that says why there is no page.

use std::fmt;

use askama::Template;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};

/// An error that is the address's fault.
#[derive(Debug, Template)]
#[template(path = "refusal.html")]
pub struct Refusal {
    status: StatusCode,
    reason: String,
}

impl Refusal {
    pub fn bad_request(reason: impl fmt::Display) -> anyhow::Error {
        Refusal {
            status: StatusCode::BAD_REQUEST,
            reason: reason.to_string(),
        }
        .into()
    }

    pub fn not_found(reason: impl fmt::Display) -> anyhow::Error {
        Refusal {
            status: StatusCode::NOT_FOUND,
            reason: reason.to_string(),
        }
        .into()
    }

    pub fn page(error: &anyhow::Error) -> Response {
        let ours = Refusal {
            status: StatusCode::INTERNAL_SERVER_ERROR,
            reason: format!("{error:#}"),
        };
        let refusal = error.downcast_ref().unwrap_or(&ours);
        (refusal.status, Html(refusal.to_string())).into_response()
    }
}

impl std::error::Error for Refusal {}
