//! The requests of all sessions, added up for each quarter of an hour, site and class of price.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;

use anyhow::Result;
use rusqlite::params;

use super::sites::Sites;
use crate::event::{Id, Time};
use crate::model::{RequestGroup, SiteIds, Tally};
use crate::store::checksum::RowKey;

/// Groups on their way into the sums.
#[derive(Default)]
pub struct Additions(BTreeMap<RowKey, RequestGroup>);

fn absorb(sum: &mut RequestGroup, more: &RequestGroup) {
    sum.first = sum.first.min(more.first);
    sum.last = sum.last.max(more.last);
    sum.tally.absorb(&more.tally);
}

impl Additions {
    pub fn add(&mut self, group: &RequestGroup, sites: &mut Sites) {
        let class = minicbor::to_vec(&group.class).expect("writing to memory cannot fail");
        let key = Id::default()
            .with_number(sites.id_of(&group.site) as u64)
            .with_number(group.is_subagent.into())
            .with(class);
        let sum = match self.0.entry([group.quarter().0, key.short() as i64]) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(RequestGroup {
                tally: Tally::default(),
                first_seq: 0,
                last_seq: 0,
                peak_context: 0,
                turn: None,
                ..group.clone()
            }),
        };
        absorb(sum, group);
    }

    pub fn save(self, sites: &mut Sites) -> Result<()> {
        let db = sites.db;
        let mut select =
            db.prepare_cached("SELECT data FROM usage_sums WHERE quarter = ? AND key = ?")?;
        let mut replace =
            db.prepare_cached("REPLACE INTO usage_sums (quarter, key, data) VALUES (?, ?, ?)")?;
        for (key, mut sum) in self.0 {
            if let Some(row) = select.query(key)?.next()? {
                absorb(&mut sum, &sites.decode(row.get_ref(0)?, key)?);
            }
            replace.execute(params![key[0], key[1], sites.encode(&sum, key)?])?;
        }
        Ok(())
    }
}

/// The sums of the quarters that begin in this period, in order of time.
pub fn sums(period: Range<Time>, sites: &mut Sites) -> Result<Vec<RequestGroup>> {
    let db = sites.db;
    let mut select = db.prepare_cached(
        "SELECT quarter, key, data FROM usage_sums WHERE quarter >= ? AND quarter < ?",
    )?;
    let mut rows = select.query([period.start.0, period.end.0])?;
    let mut sums = Vec::new();
    while let Some(row) = rows.next()? {
        sums.push(sites.decode(row.get_ref(2)?, [row.get(0)?, row.get(1)?])?);
    }
    Ok(sums)
}

/// Gives `each` the sums from before a time, the latest first, for as long as it returns true.
pub fn quarters_before(
    time: Time,
    sites: &mut Sites,
    mut each: impl FnMut(RequestGroup) -> bool,
) -> Result<()> {
    let db = sites.db;
    let mut select = db.prepare_cached(
        "SELECT quarter, key, data FROM usage_sums WHERE quarter < ? ORDER BY quarter DESC",
    )?;
    let mut rows = select.query([time.0])?;
    while let Some(row) = rows.next()? {
        if !each(sites.decode(row.get_ref(2)?, [row.get(0)?, row.get(1)?])?) {
            break;
        }
    }
    Ok(())
}
