//! Where the work ran: the use of each pool, and the tasks on each machine.

use indexmap::IndexMap;

use super::colours::Family;
use super::dimension::Dimension;
use super::one_run::{NamedSketch, Sketched, pool_steps};
use super::view::View;
use crate::report::{Axis, Chart, Page, Series, Table};
use crate::results::{Gantt, Period, TaskBar};

/// Of the height of a machine's row.
const FILLED: f64 = 0.86;

pub(super) fn add(view: &View, sketched: &Sketched, page: &mut Page) {
    let charts = Vec::from_iter(sketched.shown.iter().filter_map(|run| use_by_pool(view, sketched, run)));
    let table = view.results.pool_table(&Vec::from_iter(sketched.shown.iter().map(|run| run.point)));
    if !charts.is_empty() || table.is_some() {
        page.section("Use by pool");
    }
    for chart in charts {
        page.chart(&chart);
    }
    if let Some(table) = table {
        page.table(&Table::new(table.header, table.rows, table.keys));
    }
    let with_tasks = Vec::from_iter(sketched.shown.iter().filter(|run| !run.sketch.gantt.rows.is_empty()));
    if !with_tasks.is_empty() {
        page.section("Each machine");
    }
    for run in with_tasks {
        page.chart(&gantt(view, sketched, run));
    }
}

fn use_by_pool(view: &View, sketched: &Sketched, run: &NamedSketch) -> Option<Chart> {
    let sketch = run.sketch;
    sketch.periods.iter().find(|period| !period.pool_utilization.is_empty())?;
    let busiest = |period: &Period| period.pool_utilization.iter().flatten().copied().reduce(f64::max);
    let y = sketched.shared(Axis::share("CPUs in use"), busiest);
    let mut chart = sketched
        .timeline(run.titled("CPU utilization by pool"), y)
        .caption("Replication 1. A share of the pool's machines that were up, so a line breaks off while it had none, and during the warm-up.");
    for pool in 0..sketch.pools.len() {
        chart.add(pool_steps(view, sketch, pool, |period| *period.pool_utilization.get(pool)?));
    }
    Some(chart)
}

fn last_end_s(gantt: &Gantt) -> f64 {
    gantt.rows.iter().flat_map(|row| &row.tasks).map(|task| task.end_s).fold(0.0, f64::max)
}

/// On the time axis of all the runs of which only the beginning is shown, so that one may end before it does.
fn of_a_beginning(sketched: &Sketched, run: &NamedSketch, title: String, machines: Axis) -> Chart {
    let cut = sketched.shown.iter().map(|run| &run.sketch.gantt).filter(|gantt| !gantt.whole_run);
    let (own, longest) = (last_end_s(&run.sketch.gantt), cut.map(last_end_s).fold(0.0, f64::max));
    let chart = Chart::new(title, Axis::duration("Time").including(0.0).including(longest), machines).stacked();
    if own < longest { chart.with(Series::spans("not shown", [(own, longest)]).muted()) } else { chart }
}

fn gantt(view: &View, sketched: &Sketched, run: &NamedSketch) -> Chart {
    let rows = &run.sketch.gantt.rows;
    let machines = Axis::category("Machine", rows.iter().map(|row| format!("{} {}", row.pool, row.machine)));
    let mut by_workload = IndexMap::<&str, Vec<_>>::new();
    let mut cut_short = Vec::new();
    for (place, row) in rows.iter().enumerate() {
        for (task, [low, high]) in stacked(&row.tasks) {
            let y = |share: f64| place as f64 + FILLED * (0.5 - share);
            let block = [(task.start_s, y(low)), (task.end_s, y(high))];
            if ["finished", "end", "paused"].contains(&task.ended_by.as_str()) {
                by_workload.entry(&task.workload).or_default().push(block);
            } else {
                cut_short.push(block);
            }
        }
    }
    let extent = match (run.sketch.gantt.whole_run, run.sketch.gantt.all_machines) {
        (true, true) => "",
        (true, false) => " Only the first machines of each pool are shown; tasks.csv has them all.",
        (false, true) => " Only the beginning of the run is shown.",
        (false, false) => " Only the first machines and the beginning of the run are shown; tasks.csv has it all.",
    };
    // On the shared axis, the beginning alone would be too narrow to read.
    let title = run.titled("Tasks by machine");
    let chart = match run.sketch.gantt.whole_run {
        true => sketched.timeline(title, machines),
        false => of_a_beginning(sketched, run, title, machines),
    };
    let mut chart =
        chart.caption(format!("Replication 1. A task is as high as its share of the machine's CPUs.{extent}"));
    by_workload.sort_keys();
    for (workload, blocks) in by_workload {
        let pen = view.colours.pen(Family::Values(Dimension::Workload), workload);
        chart.add(Series::blocks(workload, blocks).drawn_with(pen));
    }
    if !cut_short.is_empty() {
        chart.add(Series::blocks("killed, lost or preempted", cut_short).muted());
    }
    chart
}

/// Gives each task the lowest stretches of its machine that are free when it starts. They come in order of start.
fn stacked(tasks: &[TaskBar]) -> Vec<(&TaskBar, [f64; 2])> {
    const TOO_THIN: f64 = 1e-9;
    let (mut placed, mut running) = (Vec::new(), Vec::<(&TaskBar, [f64; 2])>::new());
    for task in tasks {
        running.retain(|(other, _)| other.end_s > task.start_s);
        running.sort_by(|a, b| a.1[0].total_cmp(&b.1[0]));
        let (mut left, mut floor, first) = (task.share, 0.0, placed.len());
        for [low, high] in running.iter().map(|(_, stretch)| *stretch).chain([[1.0, 1.0]]) {
            let taken = left.min(low - floor);
            if taken > TOO_THIN {
                placed.push((task, [floor, floor + taken]));
                left -= taken;
            }
            floor = high;
        }
        running.extend_from_slice(&placed[first..]);
    }
    placed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_that_finds_two_gaps_is_drawn_in_both() {
        let task = |start_s, end_s, share| TaskBar { start_s, end_s, share, ..TaskBar::default() };
        let tasks = [task(0.0, 1.0, 0.25), task(0.0, 9.0, 0.5), task(1.0, 2.0, 0.5)];
        let stretches = Vec::from_iter(stacked(&tasks).into_iter().map(|(_, stretch)| stretch));
        assert_eq!(stretches, [[0.0, 0.25], [0.25, 0.75], [0.0, 0.25], [0.75, 1.0]]);
    }
}
