//! Fitting into the user's shell and desktop, which `cargo install` does not see to.

use std::io::ErrorKind;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::{Args, Command};
use clap_complete::Shell;
use directories::BaseDirs;
use swarmfloor_base::files;

use super::terminal;

pub const ICON: &str = include_str!("../../assets/icon.svg");
const DESKTOP_ENTRY: &str = include_str!("../../assets/swarmfloor.desktop");

#[derive(Args)]
pub struct CompletionOptions {
    #[arg(ignore_case = true)]
    shell: Shell,
}

#[derive(Args)]
pub struct LauncherOptions {
    /// Take it out of the menu again
    #[arg(long)]
    remove: bool,
}

pub fn completions(options: &CompletionOptions, mut program: Command) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut program, "swarmfloor", &mut script);
    terminal::print(String::from_utf8(script)?)
}

pub fn launcher(options: &LauncherOptions) -> Result<()> {
    ensure!(
        cfg!(all(unix, not(target_os = "macos"))),
        "this desktop has no desktop entries; make a shortcut to the program instead"
    );
    let folders = BaseDirs::new().context("this user has no home folder")?;
    // A desktop's PATH seldom has cargo's folder.
    let program = env::current_exe()?;
    let program = program.to_str().with_context(|| {
        format!(
            "a desktop entry cannot name {}, which is not UTF-8",
            program.display()
        )
    })?;
    let entry = DESKTOP_ENTRY.replace("Exec=swarmfloor", &format!("Exec={}", quoted(program)));
    for (place, text) in [
        ("icons/hicolor/scalable/apps/swarmfloor.svg", ICON),
        ("applications/swarmfloor.desktop", &entry),
    ] {
        let path = folders.data_dir().join(place);
        if options.remove {
            match fs::remove_file(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                removed => removed.with_context(|| format!("cannot remove {}", path.display()))?,
            }
        } else {
            let folder = path.with_file_name("");
            fs::create_dir_all(&folder)
                .with_context(|| format!("cannot create {}", folder.display()))?;
            files::save(&path, |out| Ok(out.write_all(text.as_bytes())?))?;
        }
        terminal::print(format_args!(
            "{} {}",
            if options.remove { "Removed" } else { "Wrote" },
            path.display()
        ))?;
    }
    Ok(())
}

/// One argument of `Exec`, which is escaped once as an argument and again as a value.
fn quoted(argument: &str) -> String {
    let escape = |letter: char| match letter {
        '"' | '`' | '$' => format!(r"\\{letter}"),
        '\\' => r"\\\\".to_owned(),
        '%' => "%%".to_owned(),
        '\n' | '\r' | '\t' => letter.escape_default().to_string(),
        _ => letter.to_string(),
    };
    format!("\"{}\"", argument.chars().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_stays_one_argument() {
        assert_eq!(
            super::quoted("/a b/$x\\y\"%f\n"),
            r#""/a b/\\$x\\\\y\\"%%f\n""#
        );
    }
}
