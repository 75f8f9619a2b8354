//! The command as another program holds it, such as Python.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::experiment::{StartWorkers, Workers};
use crate::scenario::{Node, Plugins, Scenario};
use crate::tools::bundle::Example;
use crate::tools::import::REPLAY;

type LoadPlugins = dyn Fn(&[PathBuf]) -> Result<Plugins> + Send + Sync;

/// One use of the `stratosim` command, inside your own program.
///
/// ```
/// let printed = stratosim::Command::new(["check", "scenarios/quickstart.toml"]).capture()?;
/// assert!(printed.text().contains("120 runs"));
/// # Ok::<(), stratosim::Error>(())
/// ```
#[must_use]
pub struct Command {
    pub(super) arguments: Vec<OsString>,
    /// `None` is this process's own executable.
    program: Option<Vec<OsString>>,
    pub(super) plugins: Plugins,
    load_plugins: Option<Box<LoadPlugins>>,
    pub(super) start_workers: Option<Box<StartWorkers<'static>>>,
    document: Option<String>,
}

impl Command {
    /// The arguments begin with the verb.
    pub fn new(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        let (arguments, plugins) = (arguments.into_iter().map(Into::into).collect(), Plugins::new());
        Self { arguments, program: None, plugins, load_plugins: None, start_workers: None, document: None }
    }

    /// Lets its scenarios name these.
    pub fn plugins(self, plugins: &Plugins) -> Self {
        Self { plugins: plugins.clone(), ..self }
    }

    /// Gives `--plugin` a meaning: what `load` makes of its files is what scenarios can name.
    #[doc(hidden)]
    pub fn loading_plugins(self, load: impl Fn(&[PathBuf]) -> Result<Plugins> + Send + Sync + 'static) -> Self {
        Self { load_plugins: Some(Box::new(load)), ..self }
    }

    /// With `--plugin`, has `run` go [on workers](crate::Experiment::on_workers).
    #[doc(hidden)]
    pub fn on_workers(
        self,
        start: impl Fn(&Scenario, usize) -> Result<Box<dyn Workers>> + Send + Sync + 'static,
    ) -> Self {
        Self { start_workers: Some(Box::new(start)), ..self }
    }

    /// The words with which a Slurm job starts the same program, if not just the path of this executable.
    #[doc(hidden)]
    pub fn started_by(self, program: Vec<OsString>) -> Self {
        Self { program: Some(program), ..self }
    }

    /// Has `check`, `run`, `dataset` or `plan` read this text, as if it stood in the file that is named.
    #[doc(hidden)]
    pub fn reading(self, document: String) -> Self {
        Self { document: Some(document), ..self }
    }

    pub(super) fn program(&self) -> std::io::Result<Vec<OsString>> {
        self.program.clone().map_or_else(|| Ok(vec![std::env::current_exe()?.into()]), Ok)
    }

    pub(super) fn document(&self, file: &Path) -> Result<Node> {
        if let Some(text) = &self.document {
            return Node::from_text(text, file);
        }
        let within = file.join(REPLAY);
        if within.is_file() {
            return Err(Error::input("it is a folder")
                .in_file(file)
                .with_help(format!("name its scenario, {}", within.display())));
        }
        Node::load(file).map_err(|error| match Example::meant_by(file).filter(|_| !file.is_file()) {
            Some(example) => error.with_help(format!(
                "one of that name is bundled: write it out with `stratosim init {}`, and then `stratosim {} {}`",
                example.name,
                example.verb(),
                example.file_name()
            )),
            None => error,
        })
    }

    pub(super) fn plugins_of(&self, files: &[PathBuf]) -> Result<Plugins> {
        match (files.first(), &self.load_plugins) {
            (None, _) => Ok(self.plugins.clone()),
            (Some(_), Some(load)) => load(files),
            (Some(file), None) => {
                Err(Error::input("this build of the command runs no Python").in_file(file).with_help(
                    "`pip install` the package, and use the `stratosim` that comes with it, or `python -m stratosim`",
                ))
            }
        }
    }
}
