//! What a comparison comes to, in words.

use super::pairs::{Best, Comparison, Pair, PairVerdict};
use super::regret::Regrets;
use crate::report::count;

impl<'a> Comparison<'a> {
    /// The label that beats every other in a slice, if one does.
    fn winner(&self, pairs: &[Pair]) -> Option<&'a str> {
        let winner_of = |pair: &Pair| match (pair.verdict()?, self.best) {
            (PairVerdict::Tie, _) => None,
            (PairVerdict::Lower, Best::Lowest) | (PairVerdict::Higher, Best::Highest) => Some(pair.a),
            _ => Some(pair.b),
        };
        let points = &self.slices[pairs[0].slice];
        let beats_all =
            |point: &&usize| pairs.iter().filter(|pair| winner_of(pair) == Some(**point)).count() == points.len() - 1;
        points.iter().find(beats_all).map(|point| self.label(*point))
    }

    /// The answer in one sentence.
    pub(crate) fn headline(&self) -> String {
        let (axis, title, best) = (self.axis_name(), self.measure.title(), self.best.word());
        let mut wins = indexmap::IndexMap::<&str, usize>::new();
        for winner in self.pairs.chunk_by(|a, b| a.slice == b.slice).filter_map(|pairs| self.winner(pairs)) {
            *wins.entry(winner).or_default() += 1;
        }
        let (slices, won) = (self.slices.len(), wins.values().sum::<usize>());
        let each = Vec::from_iter(wins.iter().map(|(label, wins)| match *wins {
            _ if slices == 1 => (*label).to_owned(),
            wins if wins == slices => format!("{label} in every setting"),
            wins => format!("{label} in {wins} of {}", count(slices, "setting")),
        }));
        match won {
            0 if self.pairs.iter().all(|pair| pair.difference() == Some(0.0)) => {
                format!("{title} does not depend on {axis}.")
            }
            0 if self.pairs.iter().all(|pair| pair.p.is_none()) => {
                format!("{title} by {axis}: there are too few runs for a test.")
            }
            0 => format!("{title}: no value of {axis} is significantly the {best}."),
            _ => {
                let rest = if won < slices { "; the rest have no clear winner" } else { "" };
                format!("{title} is significantly {best} with {axis} = {}{rest}.", each.join(", "))
            }
        }
    }

    /// What follows the headline: the decision rules, and what would settle the ties.
    pub(crate) fn findings(&self) -> Vec<String> {
        let needs = Vec::from_iter(self.pairs.iter().filter_map(|pair| pair.replications_needed));
        let ties = needs.iter().min().map(|fewest| {
            let which = if needs.len() == 1 { "it" } else { "the nearest" };
            format!(
                "Too close to call: {}. About {fewest} replications would decide {which}.",
                count(needs.len(), "pair")
            )
        });
        Regrets::of(self).sentence(self).into_iter().chain(ties).collect()
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        let stalled = self.results.records.iter().filter(|run| run.stalled()).count();
        let (outliers, replications) = (self.outliers().len(), self.results.outline.replications as usize);
        let short = self.pairs.iter().filter(|pair| pair.n < replications).count();
        let warnings = [
            (
                replications == 1,
                "one replication gives differences but no tests: run again with --replications 10".to_owned(),
            ),
            (
                stalled > 0,
                format!("{} stalled. They are counted, and may swamp the differences", count(stalled, "run")),
            ),
            (outliers > 0, format!("outliers.csv flags {}; none is left out", count(outliers, "run"))),
            (short > 0, format!("in {} some replications have no value, and are left out", count(short, "pair"))),
        ];
        warnings.into_iter().filter_map(|(applies, warning)| applies.then_some(warning)).collect()
    }
}
