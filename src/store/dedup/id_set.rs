//! A set of short ids that stays near eight bytes for each, since one session can have millions.

use foldhash::HashSet;

const MAX_RECENT: usize = 200_000;

#[derive(Default)]
pub struct IdSet {
    sorted: Vec<u64>,
    recent: HashSet<u64>,
}

impl IdSet {
    pub fn of(mut sorted: Vec<u64>) -> IdSet {
        sorted.sort_unstable();
        IdSet {
            sorted,
            recent: HashSet::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.sorted.len() + self.recent.len()
    }

    pub fn reserve(&mut self, more: usize) {
        if self.recent.len() + more > MAX_RECENT {
            self.sorted.reserve_exact(self.recent.len());
            self.sorted.extend(self.recent.drain());
            // This sort merges: it does not sort again what already is.
            self.sorted.sort();
        }
        self.recent.reserve(more);
    }

    /// Whether the id is new.
    pub fn insert(&mut self, id: u64) -> bool {
        self.sorted.binary_search(&id).is_err() && self.recent.insert(id)
    }
}

#[test]
fn an_id_is_new_once_however_many_follow() {
    let mut ids = IdSet::of(vec![u64::MAX, 0]);
    let mut count_new = || {
        let scattered =
            (0..3 * MAX_RECENT as u64).map(|number| number.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let is_new = |&id: &u64| {
            ids.reserve(1);
            ids.insert(id)
        };
        scattered.filter(is_new).count()
    };
    assert_eq!([count_new(), count_new()], [3 * MAX_RECENT - 1, 0]);
}
