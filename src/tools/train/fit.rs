//! `train`: cross-validate the learners, and keep the best.

use std::path::Path;

use serde_json::{Map, json};

use super::roles::Roles;
use super::scores::{BASELINE, Scores, written};
use super::training::{Options, Trained, Training};
use super::{columns, hindsight, page};
use crate::error::{Error, Result};
use crate::learn::{Dataset, Folds, Learner, Metric, Recipe, Task, Validation};
use crate::report::count;
use crate::store::{Claim, Folder, hash_bytes};
use crate::table::{Table, folded, hash_input};

impl Training {
    pub(crate) fn prepare(options: Options) -> Result<Self> {
        let ignored = options.ignore.iter().flat_map(|list| list.split(',').chain([&**list]));
        let unused: Vec<String> = ignored.chain(options.group.as_deref()).map(folded).collect();
        let table = Table::read_using(&options.table, |name| !unused.contains(&folded(name)))?;
        let roles = Roles::assign(&table, &options.target, options.group.as_deref(), &options.ignore)?;
        let mut warnings = Vec::new();
        let data = columns::dataset(&table, &roles, options.task, &mut warnings)?;
        warnings.extend(hindsight::warning(&table, &data));
        let learners = suited(&options.learners, &data)?;
        let folds = folds(&data, &options).map_err(|error| error.in_file(&options.table))?;
        if folds.count() < options.folds {
            warnings.push(format!("the rows form only {0} groups, so there are {0} folds", folds.count()));
        }
        Ok(Self { options, data, folds, learners, warnings })
    }

    /// How often [`Training::run`] reports progress.
    pub(crate) fn fits(&self) -> usize {
        self.learners.len() * self.folds.count() + 1
    }

    fn recipe(&self, learner: Learner) -> Recipe {
        Recipe { learner, tune: self.options.tune, select: self.options.select, seed: self.options.seed }
    }

    fn claim(&self) -> Result<Claim> {
        let Options { table, group, tune, select, seed, .. } = &self.options;
        let inputs = json!({
            "table_sha256": hash_input(table)?,
            "target": self.data.target,
            "classes": self.data.classes,
            "features": self.data.features.iter().map(|feature| &feature.name).collect::<Vec<_>>(),
            "models": self.learners.iter().map(|learner| learner.name()).collect::<Vec<_>>(),
            "folds": self.folds.count(),
            "group": group,
            "tune": tune,
            "select": select.then_some("cfs"),
            "seed": seed,
        });
        let details = Map::from_iter([("training".to_owned(), inputs.clone())]);
        Ok(Claim { command: "train", fingerprint: hash_bytes(inputs.to_string()), details })
    }

    /// Writes `scores.csv`, `model.json` and `report.html`.
    pub(crate) fn run(&self, out: &Path, overwrite: bool, fitted: &(dyn Fn() + Sync)) -> Result<Trained> {
        let folder = Folder::claim(out, &self.claim()?, overwrite)?;
        let model_path = folder.reserve("model.json")?;
        let (data, metric) = (&self.data, Metric::deciding(&self.data));
        let mut scores = Scores::new(Metric::for_data(data));
        let baseline = Validation::of_baseline(data, &self.folds);
        scores.add(BASELINE, |metric| baseline.score(metric));
        let mut validate = |learner: Learner| {
            let validation = self.recipe(learner).validate(data, &self.folds, fitted);
            scores.add(learner.name(), |metric| validation.score(metric));
            (learner, validation)
        };
        let first = validate(self.learners[0]);
        let (learner, best) = self.learners[1..]
            .iter()
            .map(|&learner| validate(learner))
            .fold(first, |best, next| if next.1.loss(metric) < best.1.loss(metric) { next } else { best });
        scores.write(&folder)?;
        let model = self.recipe(learner).fit(data);
        fitted();
        let json = serde_json::to_string(&model).map_err(|cause| Error::writing(&model_path, &cause))?;
        folder.write("model.json", json + "\n")?;

        let shown = |validation: &Validation<'_>| {
            written(metric, validation.score(metric).map_or(f64::NAN, |score| score.mean))
        };
        let (name, guess) =
            (metric.name(), if data.task() == Task::Classify { "the commonest class" } else { "the mean" });
        let mut findings = vec![format!(
            "Kept {}: its {name} on rows that it had not seen is {}, against {} for always guessing {guess}.",
            learner.name(),
            shown(&best),
            shown(&baseline)
        )];
        if best.loss(metric) >= baseline.loss(metric) {
            findings.push("That is no better than guessing: do not rely on this model.".to_owned());
        }
        if self.options.select {
            let kept: Vec<&str> = model.features().iter().map(|feature| feature.name.as_str()).collect();
            findings.push(format!(
                "CFS kept {} of {}: {}.",
                kept.len(),
                count(data.features.len(), "feature"),
                kept.join(", ")
            ));
        }
        let trained = Trained { scores, findings };
        page::of_training(self, &trained, &model, &best).write(&folder)?;
        Ok(trained)
    }
}

fn suited(asked: &[Learner], data: &Dataset) -> Result<Vec<Learner>> {
    let able = Learner::for_task(data.task());
    if let Some(unable) = asked.iter().find(|learner| !able.contains(learner)) {
        let (holds, other) =
            if data.task() == Task::Classify { ("classes", "regress") } else { ("numbers", "classify") };
        let names: Vec<&str> = able.iter().map(|learner| learner.name()).collect();
        let error = Error::input(format!("`{}` holds {holds}, which {} cannot learn", data.target, unable.name()));
        return Err(error.with_help(format!("choose from {}, or pass --task {other}", names.join(", "))));
    }
    Ok(able.iter().copied().filter(|learner| asked.is_empty() || asked.contains(learner)).collect())
}

fn folds(data: &Dataset, options: &Options) -> Result<Folds> {
    if data.len() < options.folds {
        let fewer = if data.len() > 1 { format!(", or pass --folds {}", data.len()) } else { String::new() };
        let error =
            Error::input(format!("it has {}, fewer than the {} folds", count(data.len(), "row"), options.folds));
        return Err(error.with_help(format!("add rows{fewer}")));
    }
    Folds::new(data, options.folds, options.seed).ok_or_else(|| {
        Error::input("all its rows are of one group or have the same features, so none can be held out")
            .with_help("add rows of another group (in a data set, more replications), or name another --group")
    })
}
