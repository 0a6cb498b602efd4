//! Stores a site as a number, since thousands of turns share one.

use std::sync::Arc;

use minicbor::decode::Error as DecodeError;
use minicbor::encode::{Error as EncodeError, Write};
use minicbor::{Decoder, Encoder};

use crate::event::Site;

/// The table that gives those numbers. It is the context for encoding and decoding the model.
pub trait SiteIds {
    fn id_of(&mut self, site: &Arc<Site>) -> i64;
    fn site_of(&mut self, id: i64) -> Option<Arc<Site>>;
}

pub fn encode<C: SiteIds, W: Write>(
    site: &Arc<Site>,
    encoder: &mut Encoder<W>,
    sites: &mut C,
) -> Result<(), EncodeError<W::Error>> {
    encoder.i64(sites.id_of(site))?.ok()
}

pub fn decode<C: SiteIds>(decoder: &mut Decoder, sites: &mut C) -> Result<Arc<Site>, DecodeError> {
    let site = sites.site_of(decoder.i64()?);
    site.ok_or_else(|| DecodeError::message("a site is missing"))
}
