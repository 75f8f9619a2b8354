//! Checks `manager.switching.selector`, with the model or the program that it names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Inputs, Plugins};
use crate::error::{AtKey, Error, Result, require, suggestion};
use crate::learn::Model;
use crate::manager::{ManagerKind, SelectorSettings};
use crate::sim::Setup;
use crate::sim::switching::{Choice, Decision, Objective, Program, Selection, Selector, features};
use crate::units::{Either, OneOrMore, Time};

const COIN: &str = "coin";
/// In the order of their names, which is how scikit-learn's `LabelEncoder` numbers them.
const CHOICES: [Choice; 2] = [Choice::SharedState, Choice::TwoLevel];

struct ModelSelector {
    model: Arc<Model>,
    /// Where each of the model's features is among the scenario's.
    positions: Vec<usize>,
    /// What each of its classes stands for.
    choices: Vec<Choice>,
}

impl Selector for Arc<ModelSelector> {
    fn choose(&mut self, decision: &Decision<'_>) -> Result<Choice> {
        let class = self.model.predict(decision.values, &self.positions);
        Ok(if class.is_nan() { decision.in_force() } else { self.choices[class as usize] })
    }
}

/// Errors are keyed from the selector.
pub(super) fn check(setup: &Setup, inputs: &Inputs, plugins: &Plugins) -> Result<Selection> {
    match &setup.policy.switching.selector {
        None => {
            inputs.warn("the switching manager has no `manager.switching.selector`, so a coin chooses".to_owned());
            Ok(Selection::Coin)
        }
        Some(Either::Word(name)) => named(name, plugins),
        Some(Either::Long(settings)) => of_table(settings, setup, inputs),
    }
}

fn named(name: &str, plugins: &Plugins) -> Result<Selection> {
    match plugins.selectors.get(name) {
        Some(selector) => Ok(Selection::Rule(selector.clone())),
        None if name == COIN => Ok(Selection::Coin),
        None => {
            let known = suggestion(name, [COIN].into_iter().chain(plugins.selectors.keys().map(String::as_str)));
            let tables = "a model, a program or a look-ahead is a table, such as { model = \"model.json\" }";
            Err(Error::input(format!("there is no selector `{name}`")).with_help(format!("{known} ({tables})")))
        }
    }
}

fn of_table(settings: &SelectorSettings, setup: &Setup, inputs: &Inputs) -> Result<Selection> {
    let SelectorSettings { model, command, folder, timeout, look_ahead, objective, workload } = settings;
    for (key, given) in [("folder", folder.is_some()), ("timeout", timeout.is_some())] {
        require(!given || command.is_some(), key, "goes only with `command`")?;
    }
    for (key, given) in [("objective", objective.is_some()), ("workload", workload.is_some())] {
        require(!given || look_ahead.is_some(), key, "goes only with `look_ahead`")?;
    }
    match (model, command, look_ahead) {
        (Some(file), None, None) => of_model(file, setup, inputs).at_key("model"),
        (None, Some(command), None) => {
            let (folder, timeout) = (folder.as_deref().unwrap_or(Path::new(".")), timeout.unwrap_or(Time::SECOND * 10));
            require(!timeout.is_zero(), "timeout", "must be above 0")?;
            require(folder.is_dir(), "folder", "is no folder")?;
            let executable = find_program(command, folder, inputs).at_key("command")?;
            let program = Program { command: command.clone(), executable, folder: folder.to_owned(), timeout };
            Ok(Selection::Program(Arc::new(program)))
        }
        (None, None, Some(time)) => {
            Ok(Selection::LookAhead(*time, check_look_ahead(*time, objective.as_ref(), workload.as_deref(), setup)?))
        }
        _ => Err(Error::input("must have exactly one of `model`, `command` and `look_ahead`")),
    }
}

fn of_model(file: &Path, setup: &Setup, inputs: &Inputs) -> Result<Selection> {
    let model = inputs.cached(&[file], (), || Model::load(file))?;
    let refuse = |why: String| {
        Error::input(why).in_file(file).with_help("train it on the `label` of a table from `stratosim dataset`")
    };
    let names = features::names(setup);
    let positions = model.positions(names.iter().map(String::as_str)).map_err(|error| error.in_file(file))?;
    if let Some(feature) = model.features().iter().find(|feature| !feature.categories.is_empty()) {
        return Err(refuse(format!("the model takes `{}` for a category, but it is a number", feature.name)));
    }
    let choice = |class: &String| {
        let found = CHOICES.into_iter().find(|choice| ManagerKind::from(*choice).name() == class);
        found.ok_or_else(|| refuse(format!("the model's class `{class}` is neither `two-level` nor `shared-state`")))
    };
    let choices = match model.classes() {
        [] => return Err(refuse("the model predicts a number, not a kind of manager".to_owned())),
        [first, second] if first == "0" && second == "1" => {
            let rule = "0 is taken for shared-state and 1 for two-level, as LabelEncoder numbers them";
            inputs.warn(format!("{}: the model's classes have no names, so {rule}", file.display()));
            CHOICES.to_vec()
        }
        classes => classes.iter().map(choice).collect::<Result<_>>()?,
    };
    Ok(Selection::Rule(Box::new(Arc::new(ModelSelector { model, positions, choices }))))
}

/// Finds it as a shell in `folder` would. The files that the command names count as inputs, so that a folder is not
/// resumed after the script has changed.
fn find_program(command: &[String], folder: &Path, inputs: &Inputs) -> Result<PathBuf> {
    let example = "write the program and each argument apart, as in [\"python3\", \"pick.py\"]";
    let name = command.first().ok_or_else(|| Error::input("names no program").with_help(example))?;
    let places = match std::env::var_os("PATH").filter(|_| Path::new(name).file_name() == Some(name.as_ref())) {
        Some(path) => std::env::split_paths(&path).collect(),
        None => vec![PathBuf::new()],
    };
    let mut candidates = places.iter().map(|place| folder.join(place).join(name));
    let found = candidates.find(|path| path.is_file()).and_then(|path| std::path::absolute(path).ok());
    let found = found.ok_or_else(|| {
        let help = if folder.join(name).is_file() { &format!("write \"./{name}\"") } else { example };
        Error::input(format!("there is no program `{name}`")).with_help(help)
    })?;
    let mut files = command.iter().map(|word| folder.join(word)).filter(|path| path.is_file());
    files.try_for_each(|file| inputs.cached(&[file], (), || Ok(())).map(drop))?;
    Ok(found)
}

/// The keys that a look-ahead selector and a look-ahead data set share.
pub(super) fn check_look_ahead(
    time: Time,
    objective: Option<&OneOrMore<String>>,
    workload: Option<&str>,
    setup: &Setup,
) -> Result<Objective> {
    require(!time.is_zero(), "look_ahead", "must be above 0")?;
    Objective::new(&objective_metrics(objective)?, find_workload(workload, setup)?).at_key("objective")
}

pub(super) fn objective_metrics(objective: Option<&OneOrMore<String>>) -> Result<Vec<String>> {
    let metrics = objective.map_or_else(|| vec!["wait_all_mean_s".to_owned()], |metrics| metrics.all().to_vec());
    require(!metrics.is_empty(), "objective", "names no metric").map(|()| metrics)
}

/// `None` stands for all of them.
pub(super) fn find_workload(name: Option<&str>, setup: &Setup) -> Result<Option<usize>> {
    let Some(name) = name.filter(|name| *name != "all") else { return Ok(None) };
    let names = || setup.workloads.iter().map(|workload| workload.name.as_str());
    names().position(|known| known == name).map(Some).ok_or_else(|| {
        let error = Error::input(format!("there is no workload `{name}`"));
        error.with_help(suggestion(name, names().chain(["all"]))).at_key("workload")
    })
}
