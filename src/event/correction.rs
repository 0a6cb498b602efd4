//! What an earlier release stored wrongly, as a parser finds when it reads the record again.

use minicbor::{Decode, Encode};

use super::id::Id;
use super::kinds::NotRun;

/// It matters only to a store that was upgraded, where the event may be under this id.
#[derive(Clone, Debug)]
pub struct Correction {
    pub session_id: String,
    pub id: Id,
    pub amendment: Amendment,
}

#[derive(Clone, Copy, Debug, Encode, Decode)]
pub enum Amendment {
    /// There is no such event: a notice was taken for a prompt, say.
    #[n(0)]
    Withdraw,
    /// The result is that of a call that never ran.
    #[n(1)]
    NotRun(#[n(0)] NotRun),
    /// The empty prompt was an image.
    #[n(2)]
    Image,
    /// The prompt's first lines were not typed. The last of them is known by its hash.
    #[n(3)]
    Preface {
        #[n(0)]
        lines: usize,
        #[n(1)]
        last_line: Id,
    },
}

impl Amendment {
    pub fn without_preface(preface: &str) -> Amendment {
        Amendment::Preface {
            lines: preface.lines().count(),
            last_line: Id::of(preface.lines().last().unwrap_or_default()),
        }
    }
}
