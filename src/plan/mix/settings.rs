//! The keys of a mix plan, and their checks.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::demand::Demand;
use super::model::{Design, Mix, Template};
use super::types::{SpotMarket, TypeOnSale, TypeSet, worth_searching};
use crate::error::{AtKey, Error, Result, require};
use crate::formats::{Catalog, InstanceType, PriceHistory, SeriesChoice, SpotAdvisor, is_burstable, region_of};
use crate::plan::Search;
use crate::plan::common::Common;
use crate::plan::problem::Problem;
use crate::pool::{BillingSettings, CATALOG_PRICES, check_discount, matching_types};
use crate::report::count;
use crate::scenario::{Inputs, Node, Override, PATH_KEYS, Requirement, RequirementSettings, Value};
use crate::stats::distribution::Drawn;
use crate::units::{OneOrMore, Resources, Time};

/// Which types to rent for a scenario's jobs, how much of them on spot, and how much to commit to.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "MixPlan")]
pub(super) struct Settings {
    /// A file or a table with the jobs and their manager. Its pools and commitments are what is already owned.
    #[serde(rename = "scenario")]
    #[schemars(with = "serde_json::Value")]
    _scenario: IgnoredAny,
    /// The instance types, with their on-demand prices.
    catalog: PathBuf,
    /// The types that may be rented, by name or by patterns such as "m5.*"; default all but the burstable.
    instances: Option<OneOrMore<String>>,
    /// Needed where the catalogue has several.
    region: Option<String>,
    /// A spot price history, or "catalog" for the catalogue's spot prices.
    prices: Option<PathBuf>,
    /// The zones of the history that may be used; default all of the region.
    zone: Option<OneOrMore<String>>,
    /// A Spot Advisor file, for how often spot machines are taken back. Without `prices` it gives those too.
    interruption: Option<PathBuf>,
    /// From 0 to 1: the largest share on spot to try; default 1.
    most_spot: Option<f64>,
    /// Left out, nothing is committed.
    commitment: Option<CommitmentTerms>,
    /// From launch until a machine can run tasks; default 0.
    #[serde(rename = "boot")]
    _boot: Option<Drawn<Time>>,
    #[serde(rename = "billing")]
    _billing: Option<BillingSettings>,
    /// From the cause until a spot machine is gone; default 0.
    #[serde(rename = "notice")]
    _notice: Option<Time>,
    /// What the plan must meet, beside the scenario's own requirements.
    require: Option<Vec<RequirementSettings>>,
    /// For the requirements that have none of their own.
    miss_probability: Option<f64>,
    /// The most designs to try; default 200.
    budget: Option<usize>,
}

/// The savings plan that is on offer.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CommitmentTerms {
    /// From 0 to 1: the share of the list price that is saved on what it covers.
    discount: f64,
}

/// Whether a `--set` of this key is meant for the plan, and not for its scenario.
pub(in crate::plan) fn has_key(key: &str) -> bool {
    let keys = "catalog instances region prices zone interruption most_spot commitment boot billing notice";
    keys.split(' ').any(|own| own == key)
}

pub(super) fn check(plan: &Node, common: &Common) -> Result<Box<dyn Problem>> {
    let settings: Settings = plan.read(&[])?;
    let (budget, most_spot) = (settings.budget.unwrap_or(200), settings.most_spot.unwrap_or(1.0));
    require((2..=100_000).contains(&budget), "budget", "must be from 2 to 100,000")?;
    require((0.0..=1.0).contains(&most_spot), "most_spot", "must be from 0 to 1, such as 0.7")?;
    let discount = settings.commitment.as_ref().map(|terms| terms.discount);
    discount.map(check_discount).transpose().at_key("commitment")?;
    let mut template = template(plan, common)?;
    let catalog =
        common.inputs.cached(&[&settings.catalog], (), || Catalog::read(&settings.catalog)).at_key("catalog")?;
    let listed = settings.listed(&catalog)?;
    let mut types = Vec::from_iter(listed.iter().map(|own| TypeOnSale {
        name: own.name.clone(),
        capacity: Resources { cpus: own.cpus, memory: own.memory, gpus: own.gpus },
        price: own.price.unwrap_or_default(),
        markets: Vec::new(),
    }));
    // The jobs, and faults in the scenario, show only once it has a pool.
    let any = Design { types: TypeSet::from([0]), spot: 0, idle: Time::ZERO, cap: None };
    let setup = template.scenario(&types, &any, 1, None)?.setup(0)?;
    let start = setup.start.as_ref().map(jiff::ZonedDateTime::timestamp);
    if let Some(first) = settings.add_markets(&mut types, &listed, start, &common.inputs)? {
        // One clock for all designs, whichever series they use.
        template.of_markets.push(("start", Node::new(Value::Text(first.to_string()), &plan.origin)));
    }
    let (seed, owned) = (common.seed.unwrap_or(setup.seed), setup.pools.len() - 1);
    let demand = Demand::of(&setup, seed, setup.pools[owned].longest_boot());
    let types = worth_searching(types, &demand);
    require(!types.is_empty(), "instances", "none of these types is large enough for any task")?;

    let own = template.scenario.get("require").map_or(Ok(Vec::new()), |list| list.read::<Vec<_>>(&["require"]))?;
    let mut search = Search::minimize("cost")
        .seed(seed)
        .with_common(common)
        .requiring(settings.require.into_iter().flatten().chain(own));
    if let Some(limit) = settings.miss_probability {
        search = search.miss_probability(limit);
    }
    let requirements = search.check()?.requirements().to_vec();
    Requirement::check_workloads(&requirements, &setup).at_key("require")?;
    requirements.iter().filter_map(Requirement::doubt).for_each(|warning| common.inputs.warn(warning));
    if requirements.is_empty() {
        common.inputs.warn("nothing is required, so the cheapest wins however slow it is: add `require`".to_owned());
    }
    let has_spot = types.iter().any(|own| !own.markets.is_empty());
    let mix = Mix {
        template,
        types,
        types_matched: listed.len(),
        demand,
        owned,
        discount,
        most_spot: if has_spot { (most_spot * 100.0 + 1e-9) as u32 } else { 0 },
        budget,
        seed,
        replications: common.replications,
        search,
        requirements,
    };
    mix.scenario(&Design { types: (0..mix.types.len()).collect(), spot: mix.most_spot, ..any }, 0.0)?;
    Ok(Box::new(mix))
}

fn scenario(plan: &Node, common: &Common) -> Result<Node> {
    let written = plan.get("scenario").expect("the settings were read");
    if written.table().is_some() {
        return Ok(written.clone());
    }
    let file: PathBuf = written.read(&["scenario"])?;
    let scenario =
        Node::load(&file).map_err(|error| if error.line().is_some() { error } else { error.at_key("scenario") })?;
    common.inputs.note_text(&file, &scenario.to_toml().to_string());
    Ok(scenario)
}

fn template(plan: &Node, common: &Common) -> Result<Template> {
    let mut scenario = scenario(plan, common)?;
    // Before any pool is bought, since those that are owned must come first.
    for set in Override::parse_all(&common.scenario_overrides, &scenario)? {
        set.apply(&mut scenario)?;
    }
    if let Some(key) = ["sweep", "sample", "scaling"].into_iter().find(|key| scenario.get(key).is_some()) {
        let help = "remove it, since the plan chooses for itself; `kind = \"fleet\"` searches a grid of your own";
        let error = Error::input("cannot stand in the scenario of a mix plan").with_help(help).at_key(key);
        return Err(scenario.locate(error));
    }
    scenario.resolve_paths(&PATH_KEYS, true);
    let tables = ["pool", "commitment"].into_iter().filter_map(|key| scenario.get(key)?.table());
    let names = Vec::from_iter(tables.flat_map(|table| table.keys()));
    let is_taken = |prefix: &str| {
        ["on-demand", "spot", "plan"]
            .iter()
            .any(|own| names.iter().any(|name| name.starts_with(&format!("{prefix}{own}"))))
    };
    let mut prefix = String::new();
    while is_taken(&prefix) {
        prefix += "new-";
    }
    let written = |keys: &[&'static str]| keys.iter().filter_map(|key| Some((*key, plan.get(key)?.clone()))).collect();
    Ok(Template {
        scenario,
        prefix,
        of_pools: written(&["catalog", "region", "boot", "billing"]),
        of_markets: written(&["prices", "interruption", "notice"]),
        origin: plan.origin.clone(),
        loader: common.loader.clone(),
    })
}

impl Settings {
    /// The types that `instances` matches, smallest first.
    fn listed<'a>(&self, catalog: &'a Catalog) -> Result<Vec<&'a InstanceType>> {
        let mut types = catalog.priced_in(self.region.as_deref()).at_key(if self.region.is_some() {
            "region"
        } else {
            "catalog"
        })?;
        if let Some(patterns) = &self.instances {
            let known = Vec::from_iter(types.iter().map(|own| own.name.as_str()));
            let matched = patterns.all().iter().map(|pattern| matching_types(pattern, &known));
            let matched = matched.collect::<Result<Vec<_>>>().at_key("instances")?.concat();
            types.retain(|own| matched.contains(&own.name.as_str()));
        } else if types.iter().any(|own| !is_burstable(&own.name)) {
            // Their prices are for CPUs that are mostly idle, so they would win every search.
            types.retain(|own| !is_burstable(&own.name));
        }
        require(!types.is_empty(), "instances", "names no type with a price; leave it out to allow them all")
            .map(|()| types)
    }

    /// Gives each type its spot markets. Where time 0 must be set in a history, says when that is.
    fn add_markets(
        &self,
        types: &mut [TypeOnSale],
        listed: &[&InstanceType],
        start: Option<Timestamp>,
        inputs: &Inputs,
    ) -> Result<Option<Timestamp>> {
        let history = self.prices.as_deref().filter(|prices| *prices != Path::new(CATALOG_PRICES));
        require(
            self.zone.is_none() || history.is_some(),
            "zone",
            "picks series of a price history: give `prices` one",
        )?;
        let history = history
            .map(|file| inputs.cached(&[file], (), || PriceHistory::read(&[file])))
            .transpose()
            .at_key("prices")?;
        let advisor = self.interruption.as_ref().map(|file| inputs.cached(&[file], (), || SpotAdvisor::read(file)));
        let advisor = advisor.transpose().at_key("interruption")?;
        if self.prices.is_none() && advisor.is_none() {
            let why = "has no effect with no spot machines: give `prices` or `interruption`";
            return require(self.most_spot.is_none(), "most_spot", why).map(|()| None);
        }
        let zones = self.zone.as_ref().map_or(&[][..], OneOrMore::all);
        for (zone, history) in zones.iter().filter_map(|zone| Some((zone, history.as_ref()?))) {
            history.matching(SeriesChoice { zone: Some(zone), ..SeriesChoice::default() }).at_key("zone")?;
        }
        let mut latest = None;
        for (own, listed) in types.iter_mut().zip(listed) {
            let region = self.region.as_deref().unwrap_or(&listed.region);
            require(advisor.is_none() || !region.is_empty(), "interruption", "needs to know where: give a `region`")?;
            if advisor.as_ref().is_some_and(|advisor| advisor.monthly_interruption(&own.name, region).is_err()) {
                continue;
            }
            let Some(history) = &history else {
                let by_advisor = || Some(own.price * (1.0 - advisor.as_ref()?.saving(&own.name, region)?));
                let price = if self.prices.is_some() {
                    listed.spot_price
                } else {
                    by_advisor().map(|price| (price * 1e6).round() / 1e6)
                };
                own.markets.extend(price.map(|price| SpotMarket { zone: None, price }));
                continue;
            };
            let all = history.matching(SeriesChoice { instance: Some(&own.name), ..SeriesChoice::default() });
            for series in all.unwrap_or_default() {
                let is_near = series.zone.is_empty()
                    || region.is_empty()
                    || region_of(&series.zone).eq_ignore_ascii_case(&region_of(region));
                let is_wanted = if zones.is_empty() {
                    is_near
                } else {
                    zones.iter().any(|zone| zone.eq_ignore_ascii_case(&series.zone))
                };
                if is_wanted && start.is_none_or(|start| series.steps[0].0 <= start) {
                    let price = series.steps.iter().map(|(_, price)| *price).fold(f64::INFINITY, f64::min);
                    own.markets
                        .push(SpotMarket { zone: Some(series.zone.clone()).filter(|zone| !zone.is_empty()), price });
                    latest = latest.max(Some(series.steps[0].0));
                }
            }
        }
        self.check_markets(types, start, inputs).map(|()| latest.filter(|_| start.is_none()))
    }

    fn check_markets(&self, types: &[TypeOnSale], start: Option<Timestamp>, inputs: &Inputs) -> Result<()> {
        let without = Vec::from_iter(types.iter().filter(|own| own.markets.is_empty()));
        let lacked =
            if self.interruption.is_some() { "a spot price and a rate of interruption" } else { "a spot price" };
        if without.len() == types.len() {
            let when = start.map(|start| format!(" at the scenario's start, {start}")).unwrap_or_default();
            let error = Error::input(format!("none of the types has {lacked} in this region{when}"));
            let help = "check `instances`, `region` and `start`, or leave it out to plan without spot";
            return Err(error.with_help(help).at_key(if self.prices.is_some() { "prices" } else { "interruption" }));
        }
        if let Some(first) = without.first() {
            let (types, name) = (count(without.len(), "type"), &first.name);
            inputs.warn(format!("{types}, such as {name}, can be rented only on demand, for lack of {lacked}"));
        }
        if self.interruption.is_none() {
            let warning =
                "no spot machine is ever taken back, which flatters spot: give `interruption` a Spot Advisor file";
            inputs.warn(warning.to_owned());
        }
        Ok(())
    }
}
