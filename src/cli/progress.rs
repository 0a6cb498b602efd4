//! The progress bar of long work.

use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::ingest::{Activity, Headway, ShowHeadway};

/// Work that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(100);

/// Runs `work`, and draws on a terminal the headway that it shows.
pub fn with_bar<T>(work: impl FnOnce(ShowHeadway) -> T) -> T {
    if !io::stderr().is_terminal() {
        return work(&|_| ());
    }
    let started = Instant::now();
    let shown: Mutex<Option<Bar>> = Mutex::new(None);
    work(&|headway| {
        if started.elapsed() < PATIENCE {
            return;
        }
        let mut shown = shown.lock().expect("a panic aborts");
        shown.take_if(|bar| bar.activity != headway.activity);
        shown.get_or_insert_with(|| Bar::new(headway)).show(headway);
    })
}

/// It leaves the screen when it is dropped.
struct Bar {
    activity: Activity,
    drawing: ProgressBar,
}

impl Bar {
    fn new(headway: Headway) -> Bar {
        let template = match headway.activity {
            Activity::Waiting => "Waiting for another argos {spinner}",
            Activity::Reading => {
                "Reading {wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left"
            }
            Activity::Migrating => "Upgrading the store {wide_bar} {percent}%, {eta} left",
            Activity::Upkeep => "Tidying the store {spinner}",
        };
        let style = ProgressStyle::with_template(template).expect("the templates are fixed");
        let drawing = ProgressBar::new(headway.total)
            .with_style(style)
            .with_position(headway.done)
            .with_finish(ProgressFinish::AndClear);
        // What was done before the bar appeared says nothing about the speed.
        drawing.reset_eta();
        Bar {
            activity: headway.activity,
            drawing,
        }
    }

    fn show(&self, headway: Headway) {
        self.drawing.set_length(headway.total);
        self.drawing.set_position(headway.done);
    }
}
