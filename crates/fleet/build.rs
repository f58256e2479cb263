//! Hashes the planner's Rust, for `fingerprint`.

use std::{fs, io};

use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3Default;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    let mut hasher = Xxh3Default::new();
    let entries = WalkDir::new("src").sort_by_file_name().into_iter();
    for entry in entries.filter_entry(|entry| entry.file_name() != "tests") {
        let path = entry?.into_path();
        if path.extension() == Some("rs".as_ref()) {
            // Shards of one study may be built from checkouts with either line ending.
            hasher.update(fs::read_to_string(path)?.replace("\r\n", "\n").as_bytes());
        }
    }
    println!("cargo::rustc-env=RUST_FINGERPRINT={:016x}", hasher.digest());
    Ok(())
}
