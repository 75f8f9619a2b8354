//! From a plan's settings to a [`Workflow`] that can be solved.

use std::collections::BTreeSet;

use super::design::{Design, Segment};
use super::machine::MachineType;
use super::model::Workflow;
use super::settings::{PrimarySettings, Settings, TransientSettings};
use super::work::{Machines, Work};
use crate::error::{AtKey, Error, Result, require, suggestion};
use crate::plan::Search;
use crate::plan::common::Common;
use crate::plan::problem::Problem;
use crate::report::number;
use crate::scenario::{Loader, Node};

pub(super) fn check(plan: &Node, common: &Common) -> Result<Box<dyn Problem>> {
    let mut settings: Settings = plan.read(&[])?;
    require(!settings.machine.is_empty(), "machine", "has no type of machine: add a `[machine.NAME]`")?;
    let types = settings
        .machine
        .iter()
        .zip(plan.get("machine").and_then(Node::table).into_iter().flat_map(|types| types.values()));
    let machines =
        types.map(|((name, machine), written)| MachineType::check(name, machine, written, &common.inputs).at_key(name));
    let machines = machines.collect::<Result<Vec<_>>>().at_key("machine")?;
    let works = match plan.get("stages") {
        Some(stages) => {
            require(
                !settings.has_program(),
                "stages",
                "cannot stand beside `program`, `matrices` or `repeat`: keep one or the other",
            )?;
            given_stages(stages, &common.loader)?
        }
        None => settings.jobs()?.into_iter().map(Work::of_job).collect(),
    };
    let (primary, transient) =
        (settings.primary.take().unwrap_or_default(), settings.transient.take().unwrap_or_default());
    let overrun = settings.overrun.unwrap_or(0.05);
    require((0.0..=1e6).contains(&overrun), "overrun", "must be a share that is not negative, such as 0.05")?;
    require(!settings.deadline.is_zero(), "deadline", "must be above 0")?;
    check_pins(&primary, &transient, &machines)?;
    let last_reader = (0..works.len()).map(|stage| {
        works.iter().rposition(|later| later.sources.contains(&stage)).filter(|_| !works[stage].is_result)
    });
    let mut workflow = Workflow {
        last_reader: last_reader.map(|reader| reader.unwrap_or(works.len())).collect(),
        is_tiled: settings.stages.is_none(),
        pinned_sync: transient
            .sync
            .as_ref()
            .map(|ids| find_stages(ids, &works))
            .transpose()
            .at_key("sync")
            .at_key("transient")?,
        works,
        machines,
        primary,
        transient,
        deadline: settings.deadline,
        overrun,
        miss_probability: settings.miss_probability.unwrap_or(0.1),
        start: settings.start,
        seed: common.seed.unwrap_or(1),
        search: Search::minimize("cost").with_common(common),
        loader: common.loader.clone(),
        origin: plan.origin.clone(),
    };
    workflow.baseline_judge()?;
    workflow.check_machines()?;
    Ok(Box::new(workflow))
}

fn given_stages(stages: &Node, loader: &Loader) -> Result<Vec<Work>> {
    let mut scenario =
        Node::from_toml(&toml::toml! { pool.primary.machines = 1 pool.primary.cpus = 1 }.into(), &stages.origin);
    scenario.set(&["workload", "program", "stages"].map(str::to_owned), stages.clone())?;
    loader.assemble(scenario)?;
    let works = Work::of_stages(stages)?;
    require((1..=500).contains(&works.len()), "stages", "must have from 1 to 500 stages").map(|()| works)
}

fn check_pins(primary: &PrimarySettings, transient: &TransientSettings, machines: &[MachineType]) -> Result<()> {
    let counts = [
        ("primary", "machines", primary.machines, 1),
        ("primary", "max_machines", primary.max_machines, 1),
        ("transient", "machines", transient.machines, 0),
        ("transient", "max_machines", transient.max_machines, 1),
    ];
    for (table, key, count, least) in counts {
        require(
            count.is_none_or(|count| (least..=5000).contains(&count)),
            key,
            format!("must be from {least} to 5,000"),
        )
        .at_key(table)?;
    }
    require(transient.bid.is_none_or(|bid| (0.0..=1e9).contains(&bid)), "bid", "must be a price that is not negative")
        .at_key("transient")?;
    let unobtainable = transient.machines > Some(0) && machines.iter().all(|kind| kind.market.is_none());
    require(!unobtainable, "machines", "no type of machine has a `market` to rent them from").at_key("transient")
}

fn find_stages(ids: &[String], works: &[Work]) -> Result<BTreeSet<usize>> {
    let with_output = || works.iter().enumerate().filter(|(_, work)| work.output_bytes > 0.0);
    let find = |id: &String| {
        // A variable's name stands for each stage that makes it.
        let found = Vec::from_iter(
            with_output()
                .filter(|(_, work)| work.id == *id || work.id.rsplit_once('-').is_some_and(|(name, _)| name == id)),
        );
        let unknown = || {
            Error::input(format!("no stage with an output has the id `{id}`"))
                .with_help(suggestion(id, with_output().map(|(_, work)| work.id.as_str())))
        };
        if found.is_empty() { Err(unknown()) } else { Ok(found.into_iter().map(|(stage, _)| stage)) }
    };
    Ok(ids.iter().map(find).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

impl Workflow {
    /// Tries each type's `billing` and `market` in a scenario, which also reads their files.
    fn check_machines(&mut self) -> Result<()> {
        let clusters = self.clusters();
        let tight =
            || Error::input("no type has the memory for a tile of every stage, even cut into 20,000").at_key("machine");
        let sizes = Vec::from_iter(
            self.machines.iter().map(|kind| clusters.iter().find(|cluster| cluster.machines.kind.name == kind.name)),
        );
        let sizes = Vec::from_iter(
            sizes.into_iter().map(|cluster| cluster.map(|cluster| (cluster.machines.count, cluster.machines.slots))),
        );
        let hours =
            self.primaries(&clusters).iter().map(|rough| rough.seconds / 3600.0).reduce(f64::min).ok_or_else(tight)?;
        require(
            hours < 1e6,
            "machine",
            format!("even the largest cluster would take {} years", number(hours / 8760.0)),
        )?;
        for (index, (count, slots)) in sizes.into_iter().enumerate().filter_map(|(index, size)| Some((index, size?))) {
            let tried = |workflow: &Self| {
                let kind = &workflow.machines[index];
                let transient = kind.market.as_ref().map(|_| workflow.any_transient(kind));
                workflow
                    .scenario(&Design {
                        primary: vec![Segment { first: 0, machines: Machines { kind, count, slots } }],
                        transient,
                    })
                    .map(drop)
            };
            // A type's name picks its series from a file of several, but need not be that of a file's only one.
            if tried(self).is_err() {
                self.machines[index].names_instance = true;
                tried(self)?;
            }
        }
        Ok(())
    }
}
