//! `stratosim reproduce`.

use std::path::{Path, PathBuf};

use super::options::{Destination, Threads};
use super::{Status, terminal};
use crate::reproduce::{self, Reproduction, Request, Verdict};
use crate::scenario::Plugins;

/// Run the experiments of published papers, and set their figures beside ours
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  stratosim reproduce\n  stratosim reproduce my-paper --out checked\n  \
    stratosim reproduce spot-forecasting --data prices=prices.json --data catalog=instances.json")]
pub(super) struct Args {
    /// discerner, spot-forecasting, provider-selection, reshaping-text, cumulon, or a folder with a figures.toml of
    /// your own [default: those five]
    paper: Option<PathBuf>,
    /// Your own file in place of one that stands in for the paper's private data; repeatable
    #[arg(long, value_name = "[NAME=]FILE")]
    data: Vec<String>,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    destination: Destination,
}

pub(super) fn run(args: Args, plugins: &Plugins) -> anyhow::Result<Status> {
    let paper = args.paper.as_deref();
    // Every paper's file has the same name, so its folder names the results.
    let named =
        paper.and_then(|path| Some(path.canonicalize().ok().filter(|file| file.is_file())?.parent()?.to_owned()));
    let out = args.destination.path("reproduce", named.as_deref().or(paper).unwrap_or(Path::new("all")))?;
    let (overwrite, threads) = (args.destination.overwrite, args.threads.count());
    let request = Request { paper, data: &args.data, out: &out, overwrite, threads, plugins };
    let bar = terminal::progress(0, "steps");
    let reproductions = reproduce::reproduce(&request, &|name, done, total| {
        bar.set_message(format!("of {}", name.escape_debug()));
        terminal::show_progress(&bar, done, total);
    });
    bar.finish_and_clear();
    let reproductions = reproductions?;

    // The bundled runs warn only of what they are there to show, such as a stall.
    let on_own_inputs = reproductions.iter().filter(|one| !one.is_bundled() || !args.data.is_empty());
    on_own_inputs.flat_map(Reproduction::warnings).for_each(terminal::warn);
    let header = ["paper"].into_iter().chain(Verdict::ALL.map(Verdict::name)).map(String::from);
    terminal::table(header.collect(), reproductions.iter().map(Reproduction::tally), 1);
    let differing = Vec::from_iter(reproduce::differing(&reproductions).map(reproduce::cells));
    let undecided = reproduce::undecided(&reproductions);
    let status = if differing.is_empty() && undecided.is_empty() { Status::Done } else { Status::GoalMissed };
    if !differing.is_empty() {
        terminal::say("");
        terminal::table(reproduce::HEADER.map(String::from).into(), differing, 2);
    }
    terminal::say(format_args!("\n{}", reproduce::headline(&reproductions)));
    undecided.iter().for_each(terminal::say);
    terminal::say(format_args!("figures.csv and report.html are in {}", terminal::quoted(&out)));
    Ok(status)
}
