//! However reads cut the input, its lines come out whole. Shrinking leaves short JSON as it is.
#![no_main]

use std::io::Read;

use argos::source::{LineBuffer, Lines, Shrinker};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (head, tail) = input
        .split_at(input.iter().map(|&byte| usize::from(byte)).sum::<usize>() % (input.len() + 1));
    let mut buffer = LineBuffer::default();
    let mut yielded = Vec::new();
    let mut lines = Lines::new(head.chain(tail), &mut buffer);
    while let Some(line) = lines.next_line().unwrap() {
        assert!(!line.bytes[..line.bytes.len() - 1].contains(&b'\n'));
        yielded.extend_from_slice(line.bytes);
    }
    assert_eq!(lines.position().offset, yielded.len() as u64);
    assert!(!input.strip_prefix(&yielded[..]).unwrap().contains(&b'\n'));

    let mut shrinker = Shrinker::default();
    [head, tail].iter().for_each(|bytes| shrinker.push(bytes));
    if let Ok(value) = serde_json::from_slice::<Value>(input) {
        assert_eq!(shrinker.is_balanced(), value.is_object());
        assert_eq!(
            serde_json::from_slice::<Value>(&shrinker.finish()).unwrap(),
            value
        );
    }
});
