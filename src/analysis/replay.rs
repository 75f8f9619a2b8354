//! Whether a replayed log gives the waits that it recorded.

use crate::report::number;
use crate::results::Results;

/// A replay is far from its log if one mean wait is over this many times the other, and by over a minute.
const FAR: (f64, f64) = (1.5, 60.0);

impl Results {
    /// A warning, if no point that stands for the real cluster comes near the log.
    pub(super) fn unfaithful_replay(&self) -> Option<String> {
        let waits = |point: &usize| {
            let [simulated, recorded] =
                ["wait_mean_s", "recorded_wait_mean_s"].map(|metric| self.estimate(*point, "all", metric));
            Some((*point, simulated?.mean(), recorded?.mean()))
        };
        let is_far = |(_, simulated, recorded): &(usize, f64, f64)| {
            simulated.max(*recorded) > FAR.0 * simulated.min(*recorded) && (simulated - recorded).abs() > FAR.1
        };
        let replays = Vec::from_iter(self.outline.as_recorded.as_deref().unwrap_or(&[0]).iter().filter_map(waits));
        let (point, simulated, recorded) = *replays.first()?;
        replays.iter().all(is_far).then(|| {
            format!(
                "the replay is far from what happened{}: its mean wait is {} s, and the log recorded {} s. The real queue had \
                 other limits, priorities or outages, so trust differences between policies more than the waits themselves",
                self.place(point),
                number(simulated),
                number(recorded),
            )
        })
    }
}
