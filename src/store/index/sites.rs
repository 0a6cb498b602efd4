//! The table of sites, through which every row of the index is encoded and decoded.

use std::sync::Arc;

use anyhow::Result;
use foldhash::HashMap;
use minicbor::{Decode, Encode};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OptionalExtension, params};
use xxhash_rust::xxh3::xxh3_64;

use crate::event::Site;
use crate::model::SiteIds;
use crate::privacy::Rules;
use crate::store::checksum::{RowKey, sealed, verified};
use crate::store::error::DamagedIndex;

/// The sites that one transaction has met. A site's id is the hash of its stored form.
pub struct Sites<'a> {
    pub db: &'a Connection,
    /// The rules to mask them by, while the store has yet to be masked by those.
    pub newer_rules: Option<&'a Rules>,
    pub loaded: HashMap<i64, Arc<Site>>,
    ids: HashMap<Arc<Site>, i64>,
    /// Encoded, and not yet in the table.
    unsaved: Vec<(i64, Vec<u8>)>,
    /// What kept a site from being loaded, which the decoder cannot pass on.
    failure: Option<anyhow::Error>,
}

impl<'a> Sites<'a> {
    pub fn new(db: &'a Connection) -> Sites<'a> {
        Sites {
            db,
            newer_rules: None,
            loaded: HashMap::default(),
            ids: HashMap::default(),
            unsaved: Vec::new(),
            failure: None,
        }
    }

    pub fn encode(&mut self, value: &impl Encode<Self>, key: RowKey) -> Result<Vec<u8>> {
        let bytes = minicbor::to_vec_with(value, self)?;
        for (id, data) in self.unsaved.drain(..) {
            self.db
                .prepare_cached("INSERT OR IGNORE INTO sites (id, data) VALUES (?, ?)")?
                .execute(params![id, data])?;
        }
        Ok(sealed(bytes, key))
    }

    pub fn decode<T: for<'b> Decode<'b, Self>>(
        &mut self,
        data: ValueRef,
        key: RowKey,
    ) -> Result<T> {
        let stored = data.as_blob().map_err(|_| DamagedIndex)?;
        let bytes = verified(stored, key).ok_or(DamagedIndex)?;
        minicbor::decode_with(bytes, self)
            .map_err(|_| self.failure.take().unwrap_or(DamagedIndex.into()))
    }

    pub fn all(mut self) -> Result<Vec<Arc<Site>>> {
        let mut select = self.db.prepare_cached("SELECT id, data FROM sites")?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            self.take(row.get(0)?, &row.get::<_, Vec<u8>>(1)?)?;
        }
        Ok(self.loaded.into_values().collect())
    }

    fn load(&mut self, id: i64) -> Result<Arc<Site>> {
        let mut select = self
            .db
            .prepare_cached("SELECT data FROM sites WHERE id = ?")?;
        let data: Option<Vec<u8>> = select.query_row([id], |row| row.get(0)).optional()?;
        self.take(id, &data.ok_or(DamagedIndex)?)
    }

    fn take(&mut self, id: i64, data: &[u8]) -> Result<Arc<Site>> {
        let mut site: Site = match minicbor::decode(data) {
            Ok(site) if xxh3_64(data) as i64 == id => site,
            _ => return Err(DamagedIndex.into()),
        };
        if let Some(rules) = self.newer_rules {
            site = rules.mask_site(&site);
        }
        Ok(self.loaded.entry(id).or_insert(site.into()).clone())
    }
}

impl SiteIds for Sites<'_> {
    fn id_of(&mut self, site: &Arc<Site>) -> i64 {
        if let Some(&id) = self.ids.get(site) {
            return id;
        }
        let data = minicbor::to_vec(&**site).expect("writing to memory cannot fail");
        let id = xxh3_64(&data) as i64;
        self.ids.insert(site.clone(), id);
        self.unsaved.push((id, data));
        id
    }

    fn site_of(&mut self, id: i64) -> Option<Arc<Site>> {
        if let Some(site) = self.loaded.get(&id) {
            return Some(site.clone());
        }
        match self.load(id) {
            Ok(site) => Some(site),
            Err(error) => {
                self.failure = Some(error);
                None
            }
        }
    }
}
