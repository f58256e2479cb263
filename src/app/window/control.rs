//! Live control in the window.

use anyhow::Result;
use swarmfloor_base::guard::Content;
use swarmfloor_control::{Action, Note, Remote};
use swarmfloor_scenario as scenario;

use super::session::Session;
use crate::app::terminal;
use crate::ui::{Command, InputCommand, Severity};

/// Makes the changes that have arrived, and returns a request to pause or resume. This goes round
/// the queue of commands, so that the frame's own steps use them.
pub fn steer(remote: &mut Remote, session: &mut Session) -> Option<bool> {
    let setup = session.latest();
    let replaying = setup.replay.is_some() || session.simulation.journal.replay.is_some();
    let mut paused = None;
    for action in remote.poll(setup, replaying) {
        match action {
            Action::Set(name, value) => {
                if let Err(error) = session.set(name, value) {
                    remote.refuse(name, &error);
                }
            }
            Action::Pause(pause) => paused = Some(pause),
            // A stream of these must not keep a scene from ever starting, nor cancel an edit.
            Action::Reset if session.busy().is_some() => {}
            Action::Reset => session.reset(),
        }
    }
    paused
}

pub fn notice(note: Note) -> Command {
    match note {
        Note::Done(text) => {
            terminal::say(&text);
            Command::notify(Severity::Done, text)
        }
        Note::Warning(text) => Command::notify(Severity::Warning, text),
        Note::Error(text) => Command::notify(Severity::Error, text),
    }
}

/// Returns what to tell the user.
pub fn carry_out(
    command: InputCommand,
    remote: &mut Remote,
    session: &mut Session,
) -> Result<Option<Command>> {
    match command {
        InputCommand::Listen(endpoint) => remote.listen(endpoint),
        InputCommand::Stop(transport) => remote.stop(transport),
        InputCommand::Bind(bindings) => session.simulation.bind(bindings),
        InputCommand::SaveRecording(path) => {
            scenario::check_recording_name(&path)?;
            let draft = session
                .simulation
                .setup()
                .guard()
                .draft(&path, Content::Recording)?;
            let warning = scenario::save_recording(draft, &session.simulation)?;
            return Ok(Some(match warning {
                Some(text) => Command::notify(Severity::Warning, text),
                None => Command::saved(&path),
            }));
        }
    }
    Ok(None)
}
