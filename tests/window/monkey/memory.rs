//! What the window holds after each round, always measured in the same scene.

use std::collections::BTreeMap;
use std::process::Command;
use std::{fmt, fs};

/// Each measure, with how far it may rise as caches fill.
const HOST: (&str, u64) = ("host MiB", 64);
const DEVICE: (&str, u64) = ("device MiB", 64);
const THREADS: (&str, u64) = ("threads", 4);
const FILES: (&str, u64) = ("open files", 4);

#[derive(Default)]
pub struct Memory(BTreeMap<(&'static str, u64), Vec<u64>>);

impl Memory {
    pub fn sample(&mut self, process: u32, on_gpu: bool) {
        let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
        let field = |name: &str| first_number(status.split_once(name).unwrap().1);
        let files = fs::read_dir(format!("/proc/{process}/fd")).unwrap().count();
        let mut samples = vec![
            (HOST, field("VmRSS:") >> 10),
            (THREADS, field("Threads:")),
            (FILES, files as u64),
        ];
        if on_gpu {
            let query = ["--query-gpu=memory.used", "--format=csv,noheader"];
            let used = Command::new("nvidia-smi").args(query).output().unwrap();
            samples.push((DEVICE, first_number(&String::from_utf8_lossy(&used.stdout))));
        }
        println!("        holds {samples:?}");
        for (measure, value) in samples {
            self.0.entry(measure).or_default().push(value);
        }
    }

    /// A leak raises the least that is held, where a cache or a busy moment raises only the most.
    pub fn assert_flat(&self) {
        for ((name, allowance), values) in &self.0 {
            assert!(values.len() >= 3, "too few rounds to judge {name}");
            let [_, middle, last] = least_of_each_third(values);
            assert!(
                last <= middle + allowance,
                "{name} keeps growing: {values:?}"
            );
        }
    }
}

fn first_number(text: &str) -> u64 {
    text.split_whitespace().next().unwrap().parse().unwrap()
}

fn least_of_each_third(values: &[u64]) -> [u64; 3] {
    [0, 1, 2].map(|third| {
        let part = &values[third * values.len() / 3..(third + 1) * values.len() / 3];
        part.iter().copied().min().unwrap_or_default()
    })
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|((name, _), values)| {
            let least = least_of_each_third(values);
            writeln!(f, "{name}: least in each third {least:?}, of {values:?}")
        })
    }
}
