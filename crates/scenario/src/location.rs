//! How a scenario names another file, so that it still finds it after a move.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

/// A path from the scenario's folder, or several to try in turn.
#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a path in quotes, or a list of them")]
pub(crate) enum Location {
    One(String),
    FirstOf(Vec<String>),
}

impl Location {
    /// A file outside `folder` gets two paths: the relative one holds if the two move together,
    /// and the absolute one if the folder moves alone.
    pub(crate) fn of(file: &Path, folder: &Path) -> Result<Self> {
        let file = real_folder(file)?.join(file.file_name().unwrap_or_default());
        let text = |path: &Path| {
            let text = path.to_str().map(str::to_owned);
            text.with_context(|| format!("the name of {} is not Unicode", file.display()))
        };
        let Some(relative) = pathdiff::diff_paths(&file, folder).filter(|path| path.is_relative())
        else {
            return Ok(Self::One(text(&file)?));
        };
        let portable = text(&relative)?.replace(std::path::MAIN_SEPARATOR, "/");
        Ok(match relative.components().next() {
            Some(Component::ParentDir) => Self::FirstOf(vec![portable, text(&file)?]),
            _ => Self::One(portable),
        })
    }

    pub(crate) fn find(&self, folder: &Path) -> Result<PathBuf> {
        let names = match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::FirstOf(names) => names,
        };
        let paths = names
            .iter()
            .map(|name| folder.join(name.replace('\\', "/")));
        let Some(found) = paths.clone().find(|path| path.is_file()) else {
            let tried: Vec<_> = paths.map(|path| path.display().to_string()).collect();
            bail!("there is no file {}", tried.join(" or "));
        };
        // The path must outlive the folder that it leads out of, which may be a recovery copy's.
        Ok(real_folder(&found)?.join(found.file_name().unwrap_or_default()))
    }
}

/// The folder that holds `file`, with links resolved, since `..` follows the real one.
pub(crate) fn real_folder(file: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(file)?;
    let folder = absolute.parent().unwrap_or(&absolute);
    fs::canonicalize(folder).with_context(|| format!("cannot find {}", folder.display()))
}
