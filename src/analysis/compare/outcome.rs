//! A comparison for a program to read.

use super::pairs::{Best, Comparison};
use crate::error::Result;
use crate::results::Results;
use crate::table::Frame;

/// What `stratosim compare` finds.
#[derive(Clone, Debug)]
pub struct PairedComparison {
    pairs: Frame,
    findings: Vec<String>,
    warnings: Vec<String>,
    report: String,
}

impl Results {
    /// Tests the paired differences between the values of the axis `by`, at each setting of the others.
    ///
    /// By default the highest value is the best of `jobs_finished` and the utilizations, and the lowest of the rest.
    ///
    /// ```
    /// let scenario = stratosim::Scenario::parse(
    ///     r#"
    ///     replications = 2
    ///     pool.cell = { machines = 1, cpus = 1 }
    ///     workload.w.jobs = [{ runtime = 60 }, { runtime = 60 }]
    ///     sweep."pool.cell.machines" = [1, 2]
    ///     "#,
    /// )?;
    /// let results = stratosim::Experiment::new(&scenario).run()?;
    /// let comparison = results.compare("pool.cell.machines", "all", "wait_mean_s", None)?;
    /// let verdicts = comparison.pairs().columns().find(|(name, _)| *name == "verdict");
    /// assert_eq!(verdicts.and_then(|(_, column)| column.text(0)), Some("higher"));
    /// # Ok::<(), stratosim::Error>(())
    /// ```
    pub fn compare(&self, by: &str, workload: &str, metric: &str, best: Option<Best>) -> Result<PairedComparison> {
        let comparison = Comparison::named(self, by, workload, metric, best)?;
        Ok(PairedComparison {
            pairs: comparison.pairs_frame()?,
            findings: [comparison.headline()].into_iter().chain(comparison.findings()).collect(),
            warnings: comparison.warnings(),
            report: comparison.page(&comparison.all_group_tests()).html(),
        })
    }
}

impl PairedComparison {
    /// The table of comparison.csv.
    pub fn pairs(&self) -> &Frame {
        &self.pairs
    }

    /// In sentences, the headline first.
    pub fn findings(&self) -> &[String] {
        &self.findings
    }

    /// What makes the findings doubtful.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The text of report.html.
    pub fn report(&self) -> &str {
        &self.report
    }
}
