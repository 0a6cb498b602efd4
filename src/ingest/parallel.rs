//! Parses, masks and compresses on every core, and commits on one thread.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Condvar, Mutex, MutexGuard};
use std::thread;

use anyhow::{Result, anyhow};
use foldhash::HashMap;

use super::reader::{Harvest, Reader};
use super::{Ingest, Progress};
use crate::source::Found;
use crate::store::{Added, Packed, Store};

const JOB_BYTES: u64 = 12 << 20;
/// Each thread holds a batch and a line, so this is what bounds memory on a large machine.
const MAX_THREADS: usize = 5;
/// A transaction takes this much, gathered before it begins, so that other writers find the store free.
const TRANSACTION_BYTES: usize = 9 << 20;

/// Lets a job hand over its batches only after the job before it has.
#[derive(Default)]
struct Turnstile {
    next: Mutex<usize>,
    turned: Condvar,
}

impl Turnstile {
    fn wait_for(&self, job: usize) -> MutexGuard<'_, usize> {
        self.turned
            .wait_while(self.next.lock().expect("a panic aborts"), |next| {
                *next < job
            })
            .expect("a panic aborts")
    }

    fn leave(&self, job: usize) {
        let mut next = self.wait_for(job);
        *next = (job + 1).max(*next);
        self.turned.notify_all();
    }
}

struct Work<'a> {
    ingest: &'a Ingest,
    jobs: Vec<&'a [Found]>,
    taken: AtomicUsize,
    turnstile: Turnstile,
    may_postpone: bool,
    /// The oldest long file of each folder.
    long_files: HashMap<Option<&'a Path>, &'a Path>,
    has_checkpoints: bool,
    progress: &'a Progress,
}

pub fn read(
    ingest: &Ingest,
    store: &mut Store,
    files: &[Found],
    may_postpone: bool,
    progress: &Progress,
    added: &mut Added,
) -> Result<Harvest> {
    // One more than there are cores, to fill the time that the others wait for the disk or their turn.
    let threads = (1 + thread::available_parallelism().map_or(1, usize::from)).min(MAX_THREADS);
    let work = Work {
        ingest,
        jobs: jobs(files, threads),
        taken: AtomicUsize::new(0),
        turnstile: Turnstile::default(),
        may_postpone,
        long_files: files
            .iter()
            .rev()
            .filter(|file| is_long(file))
            .map(|file| (file.path.parent(), &*file.path))
            .collect(),
        has_checkpoints: store
            .has_checkpoints()
            .map_err(|error| store.explain(error))?,
        progress,
    };
    store
        .prepare_for_bulk()
        .map_err(|error| store.explain(error))?;
    let (sender, batches) = mpsc::sync_channel(0);
    thread::scope(|scope| {
        let senders = vec![sender; threads.min(work.jobs.len())];
        let workers: Vec<_> = senders
            .into_iter()
            .map(|sender| scope.spawn(|| work.run(sender)))
            .collect();
        let (gatherer, transactions) = mpsc::sync_channel(0);
        scope.spawn(move || {
            std::iter::from_fn(|| gather(&batches))
                .try_for_each(|gathered| gatherer.send(gathered).map_err(drop))
        });
        let committed = transactions
            .into_iter()
            .try_for_each(|gathered| store.commit(gathered, added));
        let harvests: Vec<_> = workers
            .into_iter()
            .map(|worker| worker.join().expect("a panic aborts"))
            .collect();
        committed?;
        let mut total = Harvest::default();
        for harvest in harvests {
            let Harvest { summary, postponed } = harvest?;
            total.summary.absorb(summary);
            total.postponed.extend(postponed);
        }
        total
            .postponed
            .sort_unstable_by(|a, b| (a.created, &a.path).cmp(&(b.created, &b.path)));
        Ok(total)
    })
}

/// The next transaction's batches. A thread of its own does this, so that workers go on during a commit.
fn gather(batches: &Receiver<Packed>) -> Option<Vec<Packed>> {
    let (mut gathered, mut size) = (Vec::<Packed>::new(), 0);
    while size < TRANSACTION_BYTES
        && let Ok(packed) = batches.recv()
    {
        size += gathered.push_mut(packed).size();
    }
    Some(gathered).filter(|gathered| !gathered.is_empty())
}

/// The other threads do not wait for such a file, so a copy of it could overtake it.
fn is_long(file: &Found) -> bool {
    file.stamp.size > JOB_BYTES
}

fn jobs(files: &[Found], threads: usize) -> Vec<&[Found]> {
    let total: u64 = files.iter().map(|file| file.stamp.size).sum();
    let wanted = (total / (4 * threads as u64)).min(JOB_BYTES);
    let mut size = 0;
    let ends_job = move |file: &Found| {
        size += file.stamp.size;
        size >= wanted && std::mem::take(&mut size) > 0
    };
    files.split_inclusive(ends_job).collect()
}

impl Work<'_> {
    fn run(&self, sender: SyncSender<Packed>) -> Result<Harvest> {
        let store = self
            .has_checkpoints
            .then(|| Store::open(&self.ingest.home))
            .transpose()?;
        let saved = |file: &Found| {
            store.as_ref().map_or(Ok(None), |store| {
                store
                    .checkpoint(&file.path)
                    .map_err(|error| store.explain(error))
            })
        };
        let mut reader = Reader::new(&self.ingest.rules, self.may_postpone, self.progress);
        let send = |packed| {
            sender
                .send(packed)
                .map_err(|_| anyhow!("the store takes no more"))
        };
        loop {
            let job = self.taken.fetch_add(1, Relaxed);
            let Some(files) = self.jobs.get(job) else {
                return Ok(reader.finish());
            };
            let is_long = files.iter().any(is_long);
            let mut deliver = |packed| {
                drop(self.turnstile.wait_for(job));
                let sent = send(packed);
                if is_long {
                    self.turnstile.leave(job);
                }
                sent
            };
            let result = files
                .iter()
                .take_while(|_| !self.progress.stop.load(Relaxed))
                .try_for_each(|file| {
                    reader.doubts_order = self
                        .long_files
                        .get(&file.path.parent())
                        .is_some_and(|long| *long != file.path);
                    reader.read(file, saved(file)?, &mut deliver)
                })
                .and_then(|()| reader.flush(&mut deliver));
            self.turnstile.leave(job);
            result?;
        }
    }
}
