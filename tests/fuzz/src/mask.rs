//! The scan of escaped text misses nothing that masking finds.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let masker = argos::privacy::mask::Masker::default();
    assert!(
        masker.mask(text) == text || masker.may_hold_secret(&serde_json::to_vec(text).unwrap())
    );
});
