//! A site's `[manager]`.

use crate::formats::slurm::{Preempts, Scheduling, Site, Unmodelled};
use crate::sharing::Mode;
use crate::tools::import::document::{Document, time};
use crate::units::Time;

pub(super) fn write(toml: &mut Document, site: &Site, unmodelled: &mut Unmodelled) {
    let settings = &site.scheduling;
    let has_weights = settings.weights.iter().any(|(_, weight)| *weight > 0);
    toml.line("\n[manager]\nkind = \"batch\"\nplacement = \"best-fit\"  # among the nodes of the lowest fill_order\n\n[manager.batch]");
    toml.line(format!("backfill = \"{}\"", if settings.backfill_every.is_some() { "periodic" } else { "none" }));
    toml.line(format!("order = \"{}\"", if has_weights { "multifactor" } else { "submit" }));
    if has_weights {
        toml.line(format!("half_life = {}  # PriorityDecayHalfLife", time(settings.half_life)));
    }
    if has_weights || settings.backfill_every.is_some() {
        toml.line("random_phase = true");
    }
    toml.line(format!("requeue_delay = {}", time(settings.requeue_delay)));
    toml.line("release_delay = { dist = \"uniform\", min = 0, max = 1 }  # the log has whole seconds");
    if let Some(every) = settings.backfill_every {
        toml.line(format!("\n[manager.batch.periodic]\nevery = {}  # bf_interval", time(every)));
        toml.line(format!("depth = {}  # bf_max_job_test", settings.backfill_depth));
        toml.line_if(
            settings.backfill_depth_per_user.map(|most| format!("depth_per_user = {most}  # bf_max_job_user")),
        );
        toml.line(format!("window = {}  # bf_window", time(settings.backfill_window)));
    }
    if has_weights {
        toml.line("\n[manager.batch.multifactor]");
        settings.weights.iter().for_each(|(key, weight)| toml.line(format!("{key} = {weight}")));
        toml.line(format!(
            "max_age = {}\nevery = {}  # PriorityCalcPeriod",
            time(settings.max_age),
            time(settings.priority_every)
        ));
        toml.line_if(settings.favors_small.then_some("favor_small = true"));
    }
    if let Some((by, mode)) = settings.preempts {
        let by = if by == Preempts::Qos { "qos" } else { "partition" };
        toml.line(format!("\n[manager.preemption]\nby = \"{by}\"\nmode = \"{}\"", in_effect(settings, mode).name()));
        toml.line_if(
            protection(site, unmodelled).map(|length| format!("protect = {}  # PreemptExemptTime", time(length))),
        );
        if !settings.requeues {
            unmodelled.add("JobRequeue=0: victims are cancelled, even those submitted with --requeue", "");
        }
    }
}

/// `PreemptExemptTime`, which Slurm heeds only where it would requeue or cancel.
fn protection(site: &Site, unmodelled: &mut Unmodelled) -> Option<Time> {
    let (by, usual) = site.scheduling.preempts.filter(|_| !site.scheduling.protect.is_zero())?;
    let own_modes = match by {
        Preempts::Qos => Vec::from_iter(site.qos.values().map(|qos| qos.mode)),
        Preempts::Partition => Vec::from_iter(site.partitions.values().map(|partition| partition.mode)),
    };
    let modes = Vec::from_iter(own_modes.into_iter().flatten().chain([usual]));
    let is_heeded = modes.contains(&Mode::Requeue) || modes.contains(&Mode::Cancel);
    if is_heeded && modes.contains(&Mode::Suspend) {
        unmodelled.add("PreemptExemptTime, taken to protect the jobs that would be suspended too", "");
    }
    is_heeded.then_some(site.scheduling.protect)
}

/// What becomes of a victim under a `PreemptMode`.
pub(super) fn in_effect(settings: &Scheduling, mode: Mode) -> Mode {
    if mode == Mode::Requeue && !settings.requeues { Mode::Cancel } else { mode }
}
