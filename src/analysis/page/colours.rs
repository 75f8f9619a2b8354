//! One colour for each value of an axis, each workload and each pool, whichever chart shows it.

use indexmap::{IndexMap, IndexSet};

use super::dimension::Dimension;
use crate::report::Pen;
use crate::results::Results;

/// More lines than this cannot be told apart.
pub(super) const MOST_LINES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Family {
    Values(Dimension),
    Pools,
    /// The kinds of manager that a switching one chooses among.
    Kinds,
}

pub(super) fn pools(results: &Results) -> IndexSet<&str> {
    let sketches = results.records.iter().filter_map(|run| run.sketch.as_deref());
    sketches.flat_map(|sketch| &sketch.pools).map(String::as_str).collect()
}

/// Each family's first colour, and its names. Families follow each other through the palette, so that a colour has
/// one meaning for as long as there are enough.
pub(super) struct Colours<'a>(IndexMap<Family, (usize, IndexSet<&'a str>)>);

impl<'a> Colours<'a> {
    /// Of all the points, so that a value keeps its colour when others are left out.
    pub(super) fn of(results: &'a Results) -> Self {
        let sketches = results.records.iter().filter_map(|run| run.sketch.as_deref());
        let periods = sketches.flat_map(|sketch| &sketch.periods);
        let mut kinds = IndexSet::from_iter(periods.flat_map(|period| &period.kinds).map(|(kind, _)| kind.as_str()));
        kinds.sort_unstable();
        let axes = (0..results.axes().len()).map(Dimension::Axis);
        let (scales, choices): (Vec<_>, Vec<_>) = axes.partition(|axis| axis.is_scale(results));
        let values = |dimension: Dimension| (Family::Values(dimension), dimension.values(results));
        let families = (choices.into_iter().chain([Dimension::Workload]).map(values))
            .chain([(Family::Pools, pools(results))])
            .chain(scales.into_iter().map(values))
            .chain([(Family::Kinds, kinds)]);
        let (mut colours, mut next) = (IndexMap::new(), 0);
        for (family, names) in families {
            let taken = Some(names.len()).filter(|count| (2..=MOST_LINES).contains(count));
            colours.insert(family, (taken.map_or(0, |_| next), names));
            next += taken.unwrap_or(0);
        }
        Self(colours)
    }

    pub(super) fn pen(&self, family: Family, name: &str) -> Pen {
        let (first, names) = &self.0[&family];
        let place = names.get_index_of(name).unwrap_or_default();
        Pen { colour: first + place, pattern: place, paler: 0 }
    }

    /// A kind that the sweep also tries on its own keeps the colour that it has there.
    pub(super) fn of_kind(&self, kind: &str) -> Pen {
        let is_swept = |(family, (_, names)): &(&Family, &(usize, IndexSet<&str>))| {
            matches!(family, Family::Values(Dimension::Axis(_))) && names.len() > 1 && names.contains(kind)
        };
        self.pen(self.0.iter().find(is_swept).map_or(Family::Kinds, |(family, _)| *family), kind)
    }
}
