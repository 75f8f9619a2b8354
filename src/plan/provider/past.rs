//! The past jobs, as a table or a log tells of them.

use indexmap::{IndexMap, IndexSet};

use super::offers::{Offer, RunHistory};

/// When a run was submitted and when it ended, as far as that was recorded.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Timing {
    pub(super) submit_s: Option<f64>,
    pub(super) end_s: Option<f64>,
}

pub(super) struct Past {
    pub(super) history: RunHistory,
    /// One for each run. The runs are in order of submission, where that is known.
    pub(super) timings: Vec<Timing>,
    /// How many rows were left out for each reason, and where the first is.
    pub(super) left_out: IndexMap<String, (usize, String)>,
}

/// Whether an exit status or a scheduler's state says that all went well. An empty one says nothing against it.
pub(super) fn went_well(outcome: &str) -> bool {
    let good = [
        "",
        "0",
        "0.0",
        "0:0",
        "cd",
        "complete",
        "completed",
        "done",
        "finished",
        "ok",
        "success",
        "succeeded",
        "successful",
    ];
    good.contains(&outcome.to_lowercase().as_str())
}

impl Past {
    pub(super) fn leave_out(&mut self, reason: impl Into<String>, place: String) {
        self.left_out.entry(reason.into()).or_insert((0, place)).0 += 1;
    }

    /// The number of a project, and of an offer. Either is entered if it is new.
    pub(super) fn enter(&mut self, projects: &mut IndexSet<String>, project: &str, used: Offer) -> (usize, usize) {
        let (RunHistory { offers, projects: names, .. }, (project, is_new)) =
            (&mut self.history, projects.insert_full(project.to_owned()));
        names.extend(is_new.then(|| projects[project].clone()));
        let found = offers.iter().position(|offer| offer.has_type_of(&used) && offer.machines == used.machines);
        let offer = found.unwrap_or_else(|| {
            let (cpus, memory_gib) = offers
                .iter()
                .find(|offer| offer.has_type_of(&used))
                .map_or((None, None), |alike| (alike.cpus, alike.memory_gib));
            offers.push(Offer { cpus, memory_gib, ..used });
            offers.len() - 1
        });
        (project, offer)
    }
}
