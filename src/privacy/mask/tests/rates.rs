//! How much of the labelled set is caught, and how much of it is mangled.

use super::samples;
use crate::privacy::mask::Masker;

/// Each sample is tried with this many different random values.
const DRAWS: u64 = 10;

#[test]
fn at_least_97_percent_of_the_secrets_are_caught() {
    let secrets: Vec<_> = (0..DRAWS).flat_map(samples::secrets).collect();
    let mut missed = 0;
    for sample in &secrets {
        let masked = Masker::default().mask(&sample.text);
        if !sample.is_hidden_in(&masked) {
            println!("missed: {masked:?}");
            missed += 1;
        }
    }
    println!("{missed} of {} missed", secrets.len());
    assert!(samples::secrets(0).len() >= 200);
    assert!(missed * 100 <= secrets.len() * 3);
}

#[test]
fn at_most_1_percent_of_the_look_alikes_are_mangled() {
    let look_alikes: Vec<_> = (0..DRAWS).flat_map(samples::look_alikes).collect();
    let mut mangled = 0;
    for sample in &look_alikes {
        let masked = Masker::default().mask(&sample.text);
        if masked != sample.text {
            println!("mangled: {masked:?}");
            mangled += 1;
        }
    }
    println!("{mangled} of {} mangled", look_alikes.len());
    assert!(samples::look_alikes(0).len() >= 200);
    assert!(mangled * 100 <= look_alikes.len());
}
