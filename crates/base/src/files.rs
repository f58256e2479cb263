//! Reading users' files within a size limit, and saving without ever leaving half a file.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;

/// The bytes in a mebibyte.
pub const MIB: u64 = 1 << 20;

/// The whole file, refused before it is read if it is over `limit` bytes.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let read = || {
        let file = File::open(path)?;
        let too_large = format!("it is larger than the limit of {} MiB", limit.div_ceil(MIB));
        let size = file.metadata()?.len();
        ensure!(size <= limit, too_large);
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size as usize)?;
        // A pipe reports no size.
        file.take(limit + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= limit, too_large);
        Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// The file as text: UTF-8, or what its byte order mark says.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    Ok(decode(&read_bytes(path, limit)?))
}

/// The same for bytes that have been read.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// Writes a file that appears whole or not at all.
pub fn save(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut draft = Draft::create(path)?;
    draft.add(write)?;
    draft.finish()
}

/// Saves a file that is read with a `limit`, unless it would then not open.
pub fn save_within(path: &Path, bytes: &[u8], limit: u64) -> Result<()> {
    save(path, |out| write_within(out, bytes, limit))
}

/// As `save_within`, into a file that is already open.
pub fn write_within(out: &mut dyn Write, bytes: &[u8], limit: u64) -> Result<()> {
    ensure!(
        bytes.len() as u64 <= limit,
        "it would be larger than the limit of {} MiB",
        limit.div_ceil(MIB)
    );
    Ok(out.write_all(bytes)?)
}

/// A user's text for a CSV file. A spreadsheet runs a cell that begins like a formula, unless an
/// apostrophe comes first.
pub fn inert_cell(name: &str) -> String {
    let is_formula =
        name.trim_start().starts_with(['=', '+', '-', '@']) || name.starts_with(['\t', '\r']);
    format!("{}{name}", if is_formula { "'" } else { "" })
}

/// A file being written, which replaces its destination only on `finish`. On Linux it has no name
/// until then, so that not even a killed program leaves it behind.
///
/// Create it before long work, so that a destination that cannot be written fails at once.
pub struct Draft {
    path: PathBuf,
    writer: BufWriter<Destination>,
}

enum Destination {
    File(AtomicWriteFile),
    /// A pipe or a device, which is written in place.
    Stream(File),
}

impl Draft {
    /// Fails if the destination cannot be written.
    pub fn create(path: &Path) -> Result<Self> {
        let open = || {
            Ok(match fs::metadata(path) {
                Ok(found) if !found.is_file() => Destination::Stream(File::create(path)?),
                Ok(found) => {
                    ensure!(!found.permissions().readonly(), "it is read-only");
                    // Saving through a link must keep the link.
                    Destination::File(AtomicWriteFile::open(fs::canonicalize(path)?)?)
                }
                Err(_) => Destination::File(AtomicWriteFile::open(path)?),
            })
        };
        Ok(Self {
            path: path.to_owned(),
            writer: BufWriter::new(open().with_context(|| cannot_write(path))?),
        })
    }

    /// Its destination.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes more of the file, and names it in any error.
    pub fn add(&mut self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        write(&mut self.writer).with_context(|| cannot_write(&self.path))
    }

    /// Puts the file in its destination's place.
    pub fn finish(self) -> Result<()> {
        let finished = match self.writer.into_inner() {
            Ok(Destination::File(file)) => file.commit(),
            Ok(Destination::Stream(_)) => Ok(()),
            Err(error) => Err(error.into_error()),
        };
        finished.with_context(|| cannot_write(&self.path))
    }

    /// Files that belong together: a full disk is found out before any of them is replaced.
    pub fn finish_all(mut drafts: Vec<Self>) -> Result<()> {
        for draft in &mut drafts {
            draft.add(|out| Ok(out.flush()?))?;
        }
        drafts.into_iter().try_for_each(Self::finish)
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::File(file) => file.write(bytes),
            Self::Stream(stream) => stream.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_save_keeps_the_old_file_and_leaves_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state.csv");
        save(&path, |out| Ok(out.write_all(b"old")?)).unwrap();
        let failed = save(&path, |out| {
            out.write_all(b"half")?;
            anyhow::bail!("disk full")
        });
        assert!(format!("{:#}", failed.unwrap_err()).ends_with("state.csv: disk full"));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_read_only_file_is_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("kept.toml");
        fs::write(&path, "old").unwrap();
        let mut permissions = fs::metadata(&path).unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(&path, permissions).unwrap();
        let refusal = save(&path, |_| Ok(())).unwrap_err();
        assert!(format!("{refusal:#}").ends_with("kept.toml: it is read-only"));
    }

    #[cfg(unix)]
    #[test]
    fn saving_through_a_link_keeps_the_link() {
        let folder = tempfile::tempdir().unwrap();
        let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
        fs::write(&file, "old").unwrap();
        std::os::unix::fs::symlink(&file, &link).unwrap();
        save(&link, |out| Ok(out.write_all(b"new")?)).unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&file).unwrap(), b"new");
    }

    #[test]
    fn text_is_read_up_to_its_limit_with_or_without_a_byte_order_mark() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("plan.yaml");
        for bytes in [&b"ab"[..], b"\xEF\xBB\xBFab", b"\xFF\xFEa\0b\0"] {
            fs::write(&path, bytes).unwrap();
            assert_eq!(read_text(&path, bytes.len() as u64).unwrap(), "ab");
            assert!(read_text(&path, bytes.len() as u64 - 1).is_err());
        }
    }
}
