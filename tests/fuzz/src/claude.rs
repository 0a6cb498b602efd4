#![no_main]

libfuzzer_sys::fuzz_target!(|transcript: &[u8]| argos_fuzz::parse("claude", transcript));
