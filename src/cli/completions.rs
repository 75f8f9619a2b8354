//! `stratosim completions`.

use clap_complete::Shell;

use super::{Status, terminal};

/// Print a script that completes commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  stratosim completions bash > ~/.local/share/bash-completion/completions/stratosim")]
pub(super) struct Args {
    shell: Shell,
}

pub(super) fn run(args: Args, mut command: clap::Command) -> anyhow::Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "stratosim", &mut script);
    terminal::say(String::from_utf8(script)?);
    Ok(Status::Done)
}
