//! Writes each input over the sample that `SAMPLE` names, in the working folder, and uses it.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

/// Changing bytes seldom spells these.
#[rustfmt::skip]
const NUMBERS: [&str; 24] = [
    "0", "1", "2", "-1", "0.0001", "0.01", "0.49", "100", "255", "256", "32767", "65536", "1e9",
    "-1e9", "1e12", "1e38", "1e308", "-1e308", "5e-324", "nan", "inf", "4294967295",
    "9223372036854775807", "18446744073709551615",
];

static SAMPLE: LazyLock<String> = LazyLock::new(|| env::var("SAMPLE").expect("use .fuzz/run"));

fuzz_target!(|bytes: &[u8]| {
    fs::write(&*SAMPLE, bytes).expect("the working folder can be written");
    let _ = swarmfloor::fuzzing::exercise(Path::new("."), &SAMPLE);
});

fuzz_mutator!(|bytes: &mut [u8], size: usize, most: usize, seed: u32| {
    let chosen = seed
        .is_multiple_of(2)
        .then(|| with_another_number(&bytes[..size], seed as usize / 2));
    match chosen.flatten().filter(|changed| changed.len() <= most) {
        Some(changed) => {
            bytes[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        None => fuzzer_mutate(bytes, size, most),
    }
});

/// None unless `bytes` are text with a number in it.
fn with_another_number(bytes: &[u8], choice: usize) -> Option<Vec<u8>> {
    str::from_utf8(bytes).ok()?;
    let is_numeric = |byte: &u8| byte.is_ascii_digit() || *byte == b'.';
    let mut parts: Vec<&[u8]> = bytes
        .chunk_by(|a, b| is_numeric(a) == is_numeric(b))
        .collect();
    let mut numbers: Vec<_> = parts
        .iter_mut()
        .filter(|part| part[0].is_ascii_digit())
        .collect();
    let place = (choice / NUMBERS.len()).checked_rem(numbers.len())?;
    *numbers[place] = NUMBERS[choice % NUMBERS.len()].as_bytes();
    Some(parts.concat())
}
