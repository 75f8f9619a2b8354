//! The report of an experiment. A new chart is a function that adds to the page, called from [`Results::page`].

mod against_axis;
mod baseline;
mod colours;
mod dimension;
mod findings;
mod jobs;
mod labels;
mod layout;
mod machines;
mod one_run;
mod options;
mod picking;
mod power;
mod sharing;
mod sweep;
mod tables;
mod view;
mod waits;

use std::borrow::Cow;
use std::path::Path;

use serde::Deserialize;
use serde_json::Map;

use self::colours::Colours;
use self::dimension::Dimension;
use self::layout::Layout;
pub(crate) use self::options::ReportOptions;
use self::view::View;
use crate::error::Result;
use crate::metrics::METRICS;
use crate::report::{Page, count};
use crate::results::Results;
use crate::store::{Claim, Folder, Manifest};

impl Results {
    /// The text of report.html.
    pub fn report(&self) -> Result<String> {
        Ok(self.page(&ReportOptions::default())?.html())
    }

    pub(crate) fn page(&self, options: &ReportOptions) -> Result<Page> {
        self.check_whole()?;
        let workload = options.workload.as_deref().unwrap_or("all");
        self.check_workload(workload)?;
        let (mut roles, selection, labels) = (options.roles(self)?, options.selection(self)?, options.wording(self)?);
        let kept = selection.pick(self.axes(), self.points())?;
        let named = labels.applied_to(self)?;
        let results =
            if kept.len() < self.points().len() { Cow::Owned(named.only(&kept)) } else { Cow::Borrowed(&*named) };
        roles.check(&results)?;
        let (chosen_x, work) = (roles.x.take(), self.work_by_point());
        let stalled = results.records.iter().filter(|run| run.stalled()).count();
        let view = View {
            results: &results,
            workload: labels.of_value(Dimension::Workload, workload),
            sets_stalls_apart: (1..results.records.len()).contains(&stalled),
            varied: results.varied_axes(),
            work: kept.iter().map(|point| work[*point].clone()).collect(),
            labels: &labels,
            colours: Colours::of(&named),
            layout: Layout::of(&results, &roles),
            roles,
        };
        let outline = &self.outline;
        let name = if outline.name.is_empty() { "Results" } else { &outline.name };
        let mut page = Page::new(options.title.as_deref().unwrap_or(name));
        let (all, replications) =
            (count(self.points().len(), "point"), count(outline.replications as usize, "replication"));
        let selection = labels.of_selection(self, &selection)?;
        let points = if selection.is_empty() { all } else { format!("{} of {all} ({selection})", kept.len()) };
        let intervals = if outline.replications > 1 { " Means, with 95% confidence intervals." } else { "" };
        page.subtitle(format!("{points}, {replications}, seed {}.{intervals}", outline.seed));
        findings::add(&view, self, &mut page);
        let chosen = sweep::add_chosen(&view, chosen_x, options.y.as_deref(), &mut page)?;
        sweep::add(&view, chosen.as_ref(), &mut page);
        sweep::add_workloads(&view, &mut page);
        view.stalls(&mut page);
        let sketched = one_run::Sketched::of(&view);
        waits::add(&view, &sketched, &mut page);
        sketched.add(&view, &mut page);
        jobs::add(&view, &sketched, &mut page);
        sharing::add(&sketched, &mut page);
        power::add(&view, &sketched, &mut page);
        machines::add(&view, &sketched, &mut page);
        view.table(&mut page);
        let meanings = METRICS.iter().map(|metric| format!("{}\n    {}\n", metric.name, metric.meaning));
        page.code("What each metric means", meanings.collect::<String>());
        let scenario = toml::Table::deserialize(&outline.scenario).map(|table| table.to_string());
        page.section("Scenario").code("With extends and the overrides worked in", scenario.unwrap_or_default());
        Ok(page)
    }
}

/// Draws the report of the results in `folder` again, there or in `out`. Says whether it has any chart.
pub(crate) fn redraw(folder: &Path, options: &ReportOptions, out: Option<&Path>, overwrite: bool) -> Result<bool> {
    let page = Results::open(folder)?.page(options).map_err(|error| error.in_file(folder))?;
    let Some(out) = out.filter(|out| out.canonicalize().ok() != folder.canonicalize().ok()) else {
        return page.write(&Folder::reopen(folder)?).map(|()| page.has_charts());
    };
    let claim = Claim { command: "report", fingerprint: Manifest::read(folder)?.fingerprint, details: Map::new() };
    page.write(&Folder::claim(out, &claim, overwrite)?).map(|()| page.has_charts())
}
