//! `kind = "fleet"`: the cheapest point of any scenario's sweep.

mod grid;

use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use self::grid::GridPlanner;
use super::Answer;
use super::common::{Common, Progress};
use super::problem::{PlanKind, Problem};
use super::search::{Judge, Search, Trial};
use crate::error::{AtKey, Error, Result, require};
use crate::report::count;
use crate::scenario::{Loader, Node, Requirement, RequirementSettings, Scenario};
use crate::store::Folder;
use crate::workload::GridMeasure;

pub(super) const KIND: PlanKind =
    PlanKind { name: "fleet", path_keys: &["scenario"], check, schema: Settings::json_schema };

/// The cheapest point of a scenario's sweep that meets some requirements.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Settings {
    /// The scenario whose sweep points are the candidates.
    scenario: PathBuf,
    /// The metric to keep low; default cost.
    minimize: Option<String>,
    /// What a candidate must meet, beside the scenario's own requirements.
    require: Option<Vec<RequirementSettings>>,
    /// For the requirements that have none of their own.
    miss_probability: Option<f64>,
    /// The most candidates to simulate; default 5,000. A larger grid is searched from a sample by neighbours.
    budget: Option<usize>,
}

/// Whether a `--set` of this key is meant for the plan, and not for its scenario.
pub(super) fn has_key(key: &str) -> bool {
    ["kind", "seed", "replications", "scenario", "minimize", "require", "miss_probability", "budget"].contains(&key)
}

struct FleetPlan {
    scenario: Arc<Scenario>,
    judge: Judge,
    budget: usize,
    seed: u64,
}

fn check(plan: &Node, common: &Common) -> Result<Box<dyn Problem>> {
    let settings: Settings = plan.read(&[])?;
    let budget = settings.budget.unwrap_or(5000);
    require((1..=1_000_000).contains(&budget), "budget", "must be from 1 to 1,000,000")?;
    let document = Node::load(&settings.scenario)
        .map_err(|error| if error.line().is_some() { error } else { error.at_key("scenario") })?;
    // The scenario and all that it extends are inputs, whose change must not go unnoticed in a results folder.
    common.inputs.note_text(&settings.scenario, &document.to_toml().to_string());
    let own: Vec<RequirementSettings> =
        document.get("require").map_or(Ok(Vec::new()), |list| list.read(&["require"]))?;
    let scenario = common.scenario_overrides.iter().fold(common.loader.clone(), Loader::set).assemble(document)?;
    let points = scenario.point_count();
    require(points < usize::MAX, "scenario", "its sweep has too many points to number: take fewer values")?;
    let first = scenario.setup(0)?;
    let minimize = settings.minimize.as_deref().unwrap_or("cost");
    let mut search = Search::minimize(minimize)
        .seed(first.seed)
        .with_common(common)
        .requiring(settings.require.into_iter().flatten().chain(own));
    if let Some(limit) = settings.miss_probability {
        search = search.miss_probability(limit);
    }
    let judge = search.check()?;
    if ["cost", "carbon_kg", "energy_cost"].contains(&minimize) && judge.requirements().is_empty() {
        common.inputs.warn("nothing is required, so the cheapest wins however slow it is: add `require`".to_owned());
    }
    let (mut priced, mut has_grid) = (false, false);
    let measure = [("carbon_kg", GridMeasure::Carbon), ("energy_cost", GridMeasure::Price)]
        .into_iter()
        .find(|(name, _)| *name == minimize);
    judge.requirements().iter().filter_map(Requirement::doubt).for_each(|warning| common.inputs.warn(warning));
    for point in grid::points_to_check(&scenario, budget) {
        let setup = scenario.setup(point)?;
        Requirement::check_workloads(judge.requirements(), &setup).at_key("require")?;
        priced |= setup.pools.iter().any(crate::pool::Pool::is_priced);
        has_grid |=
            measure.is_some_and(|(_, measure)| setup.pools.iter().any(|pool| pool.grid.signal(measure).is_some()));
    }
    if let Some((_, measure)) = measure {
        require(
            has_grid,
            "minimize",
            format!("no pool of the scenario has a `grid.{}`: give them one", measure.name()),
        )?;
    }
    if minimize == "cost" && !priced {
        let help = "give its pools a `price`, or minimize another metric, as in `minimize = \"machine_hours\"`";
        return Err(Error::input("nothing in it has a price, so there is no cost to minimize")
            .with_help(help)
            .at_key("scenario"));
    }
    Ok(Box::new(FleetPlan { scenario: Arc::new(scenario), judge, budget, seed: common.seed.unwrap_or(first.seed) }))
}

impl Problem for FleetPlan {
    fn describe(&self) -> String {
        let (candidates, each) = (self.scenario.point_count().min(self.budget), self.judge.replications() as usize);
        format!(
            "at most {}: {} x {}",
            count(candidates * each, "run"),
            count(candidates, "candidate"),
            count(each, "replication")
        )
    }

    fn solve(&self, folder: &Folder, progress: Progress<'_>) -> Result<Answer> {
        let finding = self.judge.run(&mut GridPlanner::new(self.scenario.clone(), self.budget, self.seed), progress)?;
        let mut answer =
            Answer::of_search("Fleet plan", &finding, folder, |trial: &Trial| format!("Choose {}", trial.describe()))?;
        let points = self.scenario.point_count();
        if points > self.budget {
            answer.sentences.push(format!(
                "The grid's {} are more than the `budget` of {}, so it was searched from a sample by neighbours, and a better point may exist.",
                count(points, "point"),
                self.budget
            ));
        }
        let value = |label: &String| label.parse().map_or_else(|_| Value::from(label.as_str()), Value::Number);
        answer.set(
            "choice",
            Map::from_iter(finding.chosen().labels().iter().map(|(axis, label)| (axis.clone(), value(label)))),
        );
        answer.set("exhaustive", points <= self.budget);
        Ok(answer)
    }
}
