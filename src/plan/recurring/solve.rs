//! Simulates each cluster at its forecast price, and explains the cheapest.

use rayon::prelude::*;
use serde_json::json;

use super::backtest::DailyBacktest;
use super::cluster::EmrCluster;
use super::market::PriceOutlook;
use super::model::Recurring;
use super::window::Opening;
use crate::error::{Error, Result};
use crate::plan::Answer;
use crate::plan::answer::Listing;
use crate::plan::common::Progress;
use crate::plan::problem::Problem;
use crate::report::{Axis, Chart, Series, Table, count, number};
use crate::stats::{CONFIDENCE, Interval, normal_quantile};
use crate::store::Folder;
use crate::units::Quantity;

const ROWS_PRINTED: usize = 8;

/// A cluster at its best start in the next window.
struct Quote<'a> {
    cluster: &'a EmrCluster,
    outlook: PriceOutlook,
    /// Simulated at the forecast price.
    cost: f64,
}

impl Quote<'_> {
    fn budget(&self) -> Interval {
        let PriceOutlook { price, interval, .. } = self.outlook;
        let hours = if price > 0.0 { self.cost / price } else { self.cluster.machine_hours() };
        Interval { low: hours * interval.low, high: hours * interval.high }
    }
}

impl Recurring {
    /// `offers` has the chosen one first.
    fn explain(&self, answer: &mut Answer, offers: &[Quote<'_>]) {
        let (Quote { cluster, outlook, cost }, budget) = (&offers[0], offers[0].budget());
        let start = self.window.local(outlook.start);
        answer.sentences = vec![format!(
            "Launch {} at {start}, and bid {} an hour: it should cost {} (95% interval {} to {}).",
            cluster.describe(),
            cluster.market.on_demand,
            number(*cost),
            number(budget.low),
            number(budget.high)
        )];
        answer.sentences.extend(self.job.sizing());
        answer
            .sentences
            .push(format!("emr.json adds one on-demand {} as the master, which no cost here includes.", self.master));
        let outbid = Some(outlook.outbid).filter(|days| days.trials > 0);
        if let Some(days) = outbid.filter(|days| days.hits > 0) {
            let (hits, days) = (days.hits, days.trials);
            answer
                .warnings
                .push(format!("the prices are spiky: a run at this hour was outbid on {hits} of the last {days} days"));
        }
        if outlook.start + cluster.length > self.next.closes {
            answer.warnings.push("the clocks go forward in this window, so the job will end after it".to_owned());
        }
        let to_p90 = normal_quantile(0.9) / normal_quantile(f64::midpoint(1.0, CONFIDENCE));
        answer.figures.cost_p90 = Some(cost + (budget.high - cost) * to_p90);
        answer.figures.miss_probability = outbid.map(|days| days.hits as f64 / days.trials as f64);
        answer.figures.miss_interval = outbid.map(|days| days.interval(CONFIDENCE));
        answer.set("instance", &cluster.instance.name);
        answer.set("machines", cluster.machines);
        answer.set("zone", &cluster.market.zone);
        answer.set("start", start);
        answer.set("bid", cluster.market.on_demand);
        answer.set("cpus", cluster.cpus().to_f64());
        answer.set("budget", json!({ "low": budget.low, "high": budget.high }));
        answer.set("options", offers.len());
        self.list(answer, offers);
    }

    /// Replaces the search's table and charts, which say nothing of the forecasts.
    fn list(&self, answer: &mut Answer, offers: &[Quote<'_>]) {
        let header = ["cluster", "start", "cost", "low", "high"].map(str::to_owned).to_vec();
        let rows = Vec::from_iter(offers.iter().map(|offer| {
            let figures = [offer.cost, offer.budget().low, offer.budget().high].map(number);
            Vec::from_iter(
                [offer.cluster.describe(), self.window.local(offer.outlook.start)].into_iter().chain(figures),
            )
        }));
        let shown = &offers[..offers.len().min(ROWS_PRINTED)];
        let axes =
            (Axis::category("Cluster", shown.iter().map(|offer| offer.cluster.describe())), Axis::linear("Cost"));
        let costs = Series::bars("forecast", shown.iter().map(|offer| offer.cost))
            .with_intervals(shown.iter().map(Quote::budget));
        let chart =
            Chart::new("The cheapest clusters", axes.0, axes.1).caption("With 95% intervals. The first is chosen.");
        answer.table = Some(Listing { header: header.clone(), rows: rows[..shown.len()].to_vec(), text_columns: 2 });
        answer.sections.clear();
        answer.add_charts("Clusters", vec![chart.wide().with(costs)]);
        answer.sections.push(Box::new(move |page| {
            page.table(&Table::new(header.clone(), rows.clone(), 2).marking(0));
        }));
    }
}

impl Problem for Recurring {
    fn describe(&self) -> String {
        let starts =
            |day: &Opening| self.clusters.iter().map(|cluster| day.starts(cluster.length).count() + 1).sum::<usize>();
        let runs = count(self.past.iter().map(starts).sum(), "run");
        let backtest = if self.past.is_empty() { String::new() } else { format!(", and a back-test of {runs}") };
        format!("forecasts for {}{backtest}", count(self.clusters.len(), "cluster"))
    }

    fn solve(&self, folder: &Folder, progress: Progress<'_>) -> Result<Answer> {
        let outlook = |cluster: &EmrCluster| cluster.market.outlook(self.next, cluster.length);
        let outlooks: Vec<_> =
            self.clusters.par_iter().filter_map(|cluster| Some((cluster, outlook(cluster)?))).collect();
        let candidates = outlooks.iter().map(|(cluster, outlook)| self.candidate(cluster, outlook));
        let finding = self.judge.run(&mut candidates.collect::<Result<Vec<_>>>()?, progress)?;
        let mut answer = Answer::of_search("Recurring plan", &finding, folder, |trial| trial.describe())?;
        let mut judged = Vec::from_iter(finding.trials().iter().zip(outlooks));
        judged.sort_by(|a, b| a.0.cmp_promise(b.0));
        let offers = judged
            .into_iter()
            .map(|(trial, (cluster, outlook))| Some(Quote { cluster, outlook, cost: trial.mean("cost")? }));
        let offers = offers.collect::<Option<Vec<_>>>().ok_or_else(|| Error::system("a cluster's run has no cost"))?;
        self.explain(&mut answer, &offers);
        folder.write_json("emr.json", &offers[0].cluster.instance_groups(&self.master))?;
        if !self.past.is_empty() {
            let backtest = DailyBacktest::run(self, progress)?;
            backtest.write(self, folder)?;
            backtest.report(&mut answer);
        }
        Ok(answer)
    }
}
