//! Today in short: what a status line and bare `argos` say.

use anyhow::Result;
use serde::Serialize;

use super::blocks::{self, CurrentBlock};
use super::{Depth, Filter, Reports, Totals};
use crate::event::Time;

#[derive(Serialize)]
pub struct Today {
    pub today: Totals,
    pub current_blocks: Vec<CurrentBlock>,
}

impl Reports {
    pub fn midnight(&self) -> Result<Time> {
        Ok(self.now.start_of_day()?.timestamp().into())
    }

    pub fn today(&self, filter: &Filter) -> Result<Today> {
        let (midnight, next) = (
            self.midnight()?,
            crate::event::period::end("today", &self.now)?,
        );
        let since = Some(midnight.min(Time(self.time().0 - blocks::LENGTH)));
        let ledger = self.ledger_with_blocks(
            &Filter {
                since,
                ..filter.clone()
            },
            Depth::Requests,
        )?;
        let mut today = Totals::default();
        ledger
            .stretches
            .iter()
            .filter(|one| (midnight..next).contains(&one.first))
            .for_each(|one| today += one.totals);
        Ok(Today {
            today,
            current_blocks: ledger.current_blocks(self.time()),
        })
    }
}
