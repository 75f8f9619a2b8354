//! Single runs over time, from their sketches.

use indexmap::IndexMap;

use super::colours::Family;
use super::picking::{self, MOST_SHOWN};
use super::view::View;
use crate::report::{Axis, Chart, Page, Pen, Series, count};
use crate::results::{Period, Sketch};
use crate::stats::{mean, sorted};

const MOST_POOLS: usize = 8;

#[derive(Clone)]
pub(super) struct NamedSketch<'a> {
    pub(super) point: usize,
    /// Empty where there is only one point.
    pub(super) name: String,
    pub(super) sketch: &'a Sketch,
    pub(super) pen: Pen,
}

pub(super) struct Sketched<'a> {
    /// Some in which the kind of manager changed.
    switching: Vec<NamedSketch<'a>>,
    pub(super) shown: Vec<NamedSketch<'a>>,
    pub(super) caption: String,
    /// Of the longest of them.
    end_s: f64,
}

/// The mean of each `merged` periods, held from their start to their end.
fn coarse_steps(name: &str, sketch: &Sketch, merged: usize, value: impl Fn(&Period) -> Option<f64>) -> Series {
    let level = |periods: &[Period]| mean(&Vec::from_iter(periods.iter().filter_map(&value))).unwrap_or(f64::NAN);
    let mut corners = Vec::from_iter(sketch.periods.chunks(merged).map(|periods| (periods[0].start_s, level(periods))));
    corners.extend(sketch.periods.last().zip(corners.last()).map(|(last, (_, level))| (last.end_s, *level)));
    Series::steps(name, corners)
}

pub(super) fn steps(name: &str, sketch: &Sketch, value: impl Fn(&Period) -> Option<f64>) -> Series {
    coarse_steps(name, sketch, 1, value)
}

pub(super) fn pool_steps(view: &View, sketch: &Sketch, pool: usize, value: impl Fn(&Period) -> Option<f64>) -> Series {
    steps(&sketch.pools[pool], sketch, value).drawn_with(view.colours.pen(Family::Pools, &sketch.pools[pool]))
}

impl NamedSketch<'_> {
    pub(super) fn steps(&self, value: impl Fn(&Period) -> Option<f64>) -> Series {
        steps(&self.name, self.sketch, value).drawn_with(self.pen)
    }

    /// Of a total, as it stood at the end of each period.
    pub(super) fn so_far(&self, total: impl Fn(&Period) -> Option<f64>) -> Series {
        let totals = self.sketch.periods.iter().map(|period| (period.end_s, total(period).unwrap_or(f64::NAN)));
        Series::line(&self.name, totals).drawn_with(self.pen)
    }

    pub(super) fn end_s(&self) -> f64 {
        self.sketch.periods.last().map_or(0.0, |last| last.end_s)
    }

    pub(super) fn titled(&self, title: &str) -> String {
        if self.name.is_empty() { title.to_owned() } else { format!("{title}: {}", self.name) }
    }

    /// When each kind of manager was in force.
    fn kinds(&self) -> IndexMap<&str, Vec<(f64, f64)>> {
        let mut kinds: IndexMap<&str, Vec<(f64, f64)>> = IndexMap::new();
        for period in &self.sketch.periods {
            let mut from = period.start_s;
            for (kind, share) in &period.kinds {
                let to = from + share * (period.end_s - period.start_s);
                kinds.entry(kind).or_default().push((from, to));
                from = to;
            }
        }
        kinds.sort_keys();
        kinds
    }
}

impl<'a> Sketched<'a> {
    pub(super) fn of(view: &View<'a>) -> Self {
        let all = Vec::from_iter(view.results.records.iter().filter_map(|run| {
            let (point, sketch) = (run.key.point, run.sketch.as_deref()?);
            let name = view.results.caption(point, &view.varied);
            let name = if run.stalled() && !name.is_empty() { name + " (stalled)" } else { name };
            Some(NamedSketch { point, name, sketch, pen: Pen::nth(0) })
        }));
        let points = picking::points(view, &Vec::from_iter(all.iter().map(|run| run.point)));
        let own = all.iter().filter(|run| points.contains(&run.point));
        let shown =
            Vec::from_iter(own.zip(picking::pens(view, &points)).map(|(run, pen)| NamedSketch { pen, ..run.clone() }));
        let switching = Vec::from_iter(all.into_iter().filter(|run| run.kinds().len() > 1).take(MOST_SHOWN));
        let end_s = shown.iter().chain(&switching).map(NamedSketch::end_s).fold(0.0, f64::max);
        let caption = match view.points().len() {
            points if points > shown.len() => {
                format!("Replication 1, at {} of the {}.", shown.len(), count(points, "point"))
            }
            _ if view.results.outline.replications > 1 => "Replication 1.".to_owned(),
            _ => String::new(),
        };
        Self { switching, shown, caption, end_s }
    }

    /// A chart on the time axis that all of them share.
    pub(super) fn timeline(&self, title: impl Into<String>, y: Axis) -> Chart {
        Chart::new(title, Axis::duration("Time").including(0.0).including(self.end_s), y).stacked()
    }

    pub(super) fn add(&self, view: &View, page: &mut Page) {
        let usage = [
            self.over_time("CPU utilization", Axis::share("CPUs in use"), |period| period.cpu_utilization),
            self.over_time("GPU utilization", Axis::share("GPUs in use"), |period| period.gpu_utilization),
            self.over_time("Queue", self.queue_axis(), |period| Some(period.jobs_waiting)),
            self.over_time("Deferred jobs", Axis::linear("Jobs put off"), |period| period.jobs_deferred.or(Some(0.0))),
            self.over_time("Locks", Axis::share("CPUs locked by offers"), |period| period.cpu_locked),
        ];
        let switching = self.switching.iter().flat_map(|run| kinds_in_force(view, self, run));
        let sections: [(&str, Vec<Chart>); 3] = [
            ("Over time", usage.into_iter().flatten().collect()),
            (
                "Prices, machines and cost",
                [self.prices(view), self.machines(view), self.cost()].into_iter().flatten().collect(),
            ),
            ("The manager in force", switching.collect()),
        ];
        for (heading, charts) in sections.into_iter().filter(|(_, charts)| !charts.is_empty()) {
            page.section(format!("{heading}{}", view.of_all_workloads()));
            for chart in charts {
                page.chart(&chart);
            }
        }
    }

    /// Logarithmic only if one run's queue would flatten another's.
    fn queue_axis(&self) -> Axis {
        let peak = |run: &NamedSketch| run.sketch.periods.iter().map(|period| period.jobs_waiting).fold(1.0, f64::max);
        match sorted(self.shown.iter().map(peak))[..] {
            [least, .., most] if most > 30.0 * least => Axis::log("Jobs waiting"),
            _ => Axis::linear("Jobs waiting"),
        }
    }

    pub(super) fn periods(&self) -> impl Iterator<Item = &Period> {
        self.shown.iter().flat_map(|run| &run.sketch.periods)
    }

    /// From 0 to the highest `value` of any run, so that a chart of each can be read against the others.
    pub(super) fn shared(&self, y: Axis, value: impl Fn(&Period) -> Option<f64>) -> Axis {
        y.including(0.0).including(self.periods().filter_map(value).fold(0.0, f64::max))
    }

    pub(super) fn chart(&self, title: &str, y: Axis) -> Chart {
        self.timeline(format!("{title} over time"), y.including(0.0)).caption(&self.caption)
    }

    /// Nothing if the value is never above 0.
    fn over_time(&self, title: &str, y: Axis, value: fn(&Period) -> Option<f64>) -> Option<Chart> {
        // The more lines there are, the calmer each must be.
        let merged = if self.shown.len() > 2 { 5 } else { self.shown.len() };
        let lines = self.shown.iter().map(|run| coarse_steps(&run.name, run.sketch, merged, value).drawn_with(run.pen));
        let mut chart = self.chart(title, y);
        if self.periods().any(|period| value(period).is_none()) {
            let gaps = "A share has no value during the warm-up, or while no machine is up.";
            chart = chart.caption(format!("{} {gaps}", self.caption).trim());
        }
        self.periods().any(|period| value(period) > Some(0.0)).then(|| lines.fold(chart, Chart::with))
    }

    fn cost(&self) -> Option<Chart> {
        let line = |run: &NamedSketch| run.so_far(|period| period.cost);
        let chart = self.chart("Cost", Axis::linear("Cost so far"));
        self.periods()
            .any(|period| period.cost > Some(0.0))
            .then(|| self.shown.iter().map(line).fold(chart, Chart::with))
    }

    /// Points meet the same prices, so those of one are enough.
    fn prices(&self, view: &View) -> Option<Chart> {
        let price = |period: &Period, pool: usize| period.pools.get(pool)?.1;
        let markets = |sketch: &Sketch| {
            Vec::from_iter(
                (0..sketch.pools.len())
                    .filter(|pool| sketch.periods.iter().any(|period| price(period, *pool).is_some())),
            )
        };
        let longest = self.shown.iter().filter(|run| !markets(run.sketch).is_empty());
        let sketch = longest.max_by_key(|run| run.end_s() as u64)?.sketch;
        let lines = markets(sketch)
            .into_iter()
            .take(MOST_POOLS)
            .map(|pool| pool_steps(view, sketch, pool, |period| price(period, pool)));
        let chart = self.chart("Price", Axis::linear("Price").unit("per machine-hour").log_if_needed());
        Some(
            lines.fold(
                chart.caption("As it stood at the end of each period; a short spike may fall between."),
                Chart::with,
            ),
        )
    }

    /// By pool for one point, and in all for several. Nothing if the count never changes.
    fn machines(&self, view: &View) -> Option<Chart> {
        let counts =
            |period: &Period| Vec::from_iter((0..period.pools.len()).filter_map(|pool| period.machines_in(pool)));
        self.shown.iter().find(|run| run.sketch.periods.windows(2).any(|pair| counts(&pair[0]) != counts(&pair[1])))?;
        let y = Axis::linear("Machines booting or up");
        match &self.shown[..] {
            [NamedSketch { sketch, .. }] if sketch.pools.len() <= MOST_POOLS => {
                let line = |pool: usize| pool_steps(view, sketch, pool, |period| period.machines_in(pool));
                Some((0..sketch.pools.len()).map(line).fold(self.chart("Machines", y), Chart::with))
            }
            _ => self
                .over_time("Machines", y, |period| (0..period.pools.len()).map(|pool| period.machines_in(pool)).sum()),
        }
    }
}

fn kinds_in_force(view: &View, sketched: &Sketched, run: &NamedSketch) -> [Chart; 2] {
    let shaded = |title: &str, y: Axis, value: fn(&Period) -> Option<f64>| {
        // Two pale tints are hard to tell apart, so one kind goes without.
        let mut kinds = run.kinds();
        let plain = kinds.pop().map_or("", |(kind, _)| kind);
        let chart = sketched
            .timeline(run.titled(title), y.including(0.0))
            .caption(format!("Unshaded: {plain}. A period with several kinds is shaded in proportion to their time."));
        let shades =
            kinds.into_iter().map(|(kind, spans)| Series::spans(kind, spans).drawn_with(view.colours.of_kind(kind)));
        shades.fold(chart, Chart::with).with(steps("", run.sketch, value).in_ink())
    };
    let hourly = |period: &Period| Some(period.arrivals as f64 * 3600.0 / (period.end_s - period.start_s));
    [
        shaded("Arrivals and the kind in force", Axis::linear("Arrivals").unit("jobs an hour"), hourly),
        shaded("Queue and the kind in force", Axis::linear("Jobs waiting"), |period| Some(period.jobs_waiting)),
    ]
}
