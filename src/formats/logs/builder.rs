//! What every log reader hands its rows to.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fields::DATED_FROM;
use super::hosts::Hosts;
use super::skip::Skip;
use super::tally::{Skipped, Tally};
use super::{JobLog, LogFormat, MachineGroup, Measured};
use crate::error::{Error, Result};
use crate::report::count;
use crate::table::{Reader, look_alikes};
use crate::units::Time;
use crate::workload::trace::TraceJob;

#[derive(Default)]
pub(super) struct LogBuilder {
    pub(super) strict: bool,
    several_files: bool,
    pub(super) file: PathBuf,
    pub(super) jobs: Vec<TraceJob>,
    pub(super) measured: Vec<Measured>,
    tally: Tally,
    names: FxHashSet<Arc<str>>,
    /// The place of each job kept, by its hash. There is a map a day, so that the one in use stays in the cache.
    records: FxHashMap<u64, FxHashMap<u64, usize>>,
    machines: BTreeMap<MachineGroup, u64>,
    pub(super) hosts: Hosts,
    pub(super) clusters: BTreeSet<String>,
    pub(super) is_in_utc: bool,
    pub(super) start: Option<Timestamp>,
    /// Moves the first job to time 0 although the times are no dates.
    pub(super) starts_at_first_job: bool,
    pub(super) still_running: u64,
    pub(super) still_pending: u64,
    pub(super) notes: Vec<String>,
}

impl LogBuilder {
    pub(super) fn new(strict: bool, several_files: bool) -> Self {
        Self { strict, several_files, ..Self::default() }
    }

    pub(super) fn begin_file(&mut self, path: &Path) {
        path.clone_into(&mut self.file);
    }

    /// One shared copy of a user's or a partition's name; `None` for an empty one.
    pub(super) fn name(&mut self, name: &str) -> Option<Arc<str>> {
        if name.is_empty() {
            return None;
        }
        self.names.get(name).cloned().or_else(|| {
            let name = Arc::<str>::from(name);
            self.names.insert(name.clone());
            Some(name)
        })
    }

    #[inline]
    pub(super) fn keep(&mut self, job: TraceJob) {
        self.tally.kept += 1;
        self.jobs.push(job);
    }

    /// Keeps a job of an accounting log, unless an overlapping export has given it already. Of a job that was running
    /// in one export, the later record holds.
    pub(super) fn keep_measured(&mut self, job: TraceJob, measured: Measured) -> Result<(), Skip> {
        if job.id.is_some() {
            // With no start, only their lengths tell two runs of one job apart.
            let record = (&job.id, job.submit, job.recorded_wait.ok_or(job.runtime));
            let of_the_day = self.records.entry(job.submit.nanos() / Time::DAY.nanos()).or_default();
            match of_the_day.entry(BuildHasherDefault::<DefaultHasher>::new().hash_one(record)) {
                Entry::Vacant(entry) => {
                    entry.insert(self.jobs.len());
                }
                Entry::Occupied(entry) => {
                    let place = *entry.get();
                    if (job.runtime, !measured.is_running)
                        > (self.jobs[place].runtime, !self.measured[place].is_running)
                    {
                        (self.jobs[place], self.measured[place]) = (job, measured);
                    }
                    return Err(Skip::Because("repeated"));
                }
            }
        }
        self.keep(job);
        self.measured.push(measured);
        Ok(())
    }

    /// Lets the jobs that ran past their limits do so again, where the simulator would kill them.
    pub(super) fn raise_limits(&mut self) {
        let mut raised = 0;
        for job in self.jobs.iter_mut().filter(|job| job.limit.is_some_and(|limit| limit < job.runtime)) {
            job.limit = Some(job.runtime);
            raised += 1;
        }
        if raised > 0 {
            self.notes
                .push(format!("{} ran past the time limit, which is raised to the run time", count(raised, "job")));
        }
    }

    pub(super) fn add_machines(&mut self, group: MachineGroup) {
        let count = self.machines.entry(MachineGroup { count: 0, ..group }).or_default();
        *count = count.saturating_add(group.count);
    }

    /// Says what the whole cluster is. Each file of a log may say so, and the last one holds.
    pub(super) fn set_machines(&mut self, groups: impl IntoIterator<Item = MachineGroup>) {
        self.machines.clear();
        for group in groups {
            self.add_machines(group);
        }
    }

    /// Counts a row that is no job; in strict mode a malformed one is an error.
    pub(super) fn skip(&mut self, line: u64, why: Skip) -> Result<()> {
        let (reason, fault) = match why {
            Skip::Because(reason) => (reason, None),
            Skip::Malformed(fault) => ("malformed", Some(fault)),
            Skip::CutOff => ("cut off", Some("the file is cut off in this row".to_owned())),
        };
        if let Some(fault) = fault.as_ref().filter(|_| self.strict) {
            return Err(Error::input(fault).at_line(line).with_help("mend the row, or drop `strict` to skip it"));
        }
        self.count(reason, line, fault);
        Ok(())
    }

    pub(super) fn count(&mut self, reason: &'static str, line: u64, fault: Option<String>) {
        match self.tally.skipped.iter_mut().find(|skipped| skipped.reason == reason) {
            Some(skipped) => skipped.count += 1,
            None => {
                let file = self.several_files.then(|| self.file.clone());
                self.tally.skipped.push(Skipped { reason, count: 1, first_line: line, file, fault });
            }
        }
    }

    /// Gives each row of a table to `take`, and counts those that it refuses.
    pub(super) fn each_row(
        &mut self,
        table: &mut Reader,
        mut take: impl FnMut(&Reader, &mut Self) -> Result<(), Skip>,
    ) -> Result<()> {
        while table.advance()? {
            let whole = table.check_complete().map_err(|_| Skip::CutOff);
            match whole.and_then(|()| Ok(table.check_width()?)).and_then(|()| take(table, self)) {
                Ok(()) => {}
                Err(Skip::Malformed(fault)) if table.met_ambiguity() => {
                    return Err(table.error(fault).with_help("write dates as 2025-03-04, and numbers ungrouped"));
                }
                Err(why) => self.skip(table.line(), why)?,
            }
        }
        Ok(())
    }

    pub(super) fn finish(mut self, format: LogFormat) -> Result<JobLog> {
        if self.jobs.is_empty() {
            return Err(match self.tally.summary() {
                Some(summary) => {
                    Error::input(format!("read as {}, it has no job to replay: {summary}", format.title()))
                }
                None if self.machines.is_empty() || !matches!(format, LogFormat::Google | LogFormat::Alibaba) => {
                    Error::input(format!("read as {}, it is empty of jobs", format.title()))
                }
                None => Error::input("it lists machines, but no jobs").with_help("name the file of tasks beside it"),
            });
        }
        if format == LogFormat::Csv {
            self.note_look_alikes();
        }
        self.sort();
        let first = self.jobs[0].submit;
        if first >= DATED_FROM || self.starts_at_first_job {
            self.jobs.iter_mut().for_each(|job| job.submit = job.submit - first);
            self.start = Timestamp::from_nanosecond(first.nanos().into()).ok().filter(|_| first >= DATED_FROM);
        }
        Ok(JobLog {
            format,
            jobs: self.jobs,
            measured: self.measured,
            tally: self.tally,
            start: self.start,
            machines: self.machines.into_iter().map(|(group, count)| MachineGroup { count, ..group }).collect(),
            host_names: self.hosts.sample(),
            clusters: self.clusters,
            is_in_utc: self.is_in_utc,
            hosts: self.hosts.counts(),
            still_running: self.still_running,
            still_pending: self.still_pending,
            notes: self.notes,
        })
    }

    /// Only where people type the names. A scheduler's own are right as they stand.
    fn note_look_alikes(&mut self) {
        let users = look_alikes(self.jobs.iter().filter_map(|job| job.user.as_deref()).collect::<BTreeSet<_>>());
        let partitions =
            look_alikes(self.jobs.iter().filter_map(|job| job.partition.as_deref()).collect::<BTreeSet<_>>());
        for (what, pair) in [("users", users), ("partitions", partitions)] {
            self.notes.extend(pair.map(|(one, other)| format!("`{one}` and `{other}` count as two {what}")));
        }
    }

    /// Stable and in place, because a second copy of a million jobs would double the memory.
    fn sort(&mut self) {
        let arrival = |job: &TraceJob| (job.submit, job.submit_order);
        if self.jobs.is_sorted_by_key(arrival) {
            return;
        }
        let mut order: Vec<((Time, u32), usize)> = self.jobs.iter().map(arrival).zip(0..).collect();
        order.sort_unstable();
        for (position, job) in self.jobs.iter_mut().enumerate() {
            // A job's default id is its place in the file, which sorting would lose.
            job.id.get_or_insert_with(|| (position + 1).to_string().into());
        }
        for start in 0..order.len() {
            let mut place = start;
            loop {
                let source = std::mem::replace(&mut order[place].1, place);
                if source == start || source == place {
                    break;
                }
                self.jobs.swap(place, source);
                if !self.measured.is_empty() {
                    self.measured.swap(place, source);
                }
                place = source;
            }
        }
    }
}
