//! What the comments at the top of an SWF file say of the cluster.

use jiff::Timestamp;

use super::super::MachineGroup;
use crate::units::Cpus;

pub(in crate::formats::logs) fn is_header(line: &str) -> bool {
    ["MaxProcs", "MaxNodes", "MaxJobs"].iter().any(|key| Count::of(line, key).is_some())
}

/// `; MaxProcs: 100 (at first)`, or with the size of each partition, `; MaxProcs: 100 (64 36)`.
struct Count {
    total: u64,
    /// Empty unless they add up to the total.
    parts: Vec<u64>,
}

impl Count {
    fn of(line: &str, key: &str) -> Option<Self> {
        let (_, value) = line
            .trim_start()
            .strip_prefix(';')?
            .split_once(':')
            .filter(|(name, _)| name.trim().eq_ignore_ascii_case(key))?;
        let total = value.trim_start().split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        let listed =
            value.split(['(', ')']).nth(1).unwrap_or_default().split([' ', ',', '+']).filter(|word| !word.is_empty());
        let parts = listed.map(|word| word.parse::<u32>().ok().map(u64::from)).collect::<Option<Vec<_>>>();
        let adds_up = |parts: &Vec<u64>| parts.len() > 1 && !parts.contains(&0) && parts.iter().sum::<u64>() == total;
        Some(Self { total, parts: parts.filter(adds_up).unwrap_or_default() })
    }
}

#[derive(Default)]
pub(super) struct Header {
    processors: Option<Count>,
    nodes: Option<Count>,
    pub(super) start: Option<Timestamp>,
}

fn group(processors: u64, nodes: Option<u64>, partitions: Vec<String>) -> MachineGroup {
    let count = nodes.filter(|nodes| processors.is_multiple_of(*nodes)).unwrap_or(processors);
    MachineGroup { count, cpus: Some(Cpus::whole(processors / count)), partitions, ..MachineGroup::default() }
}

impl Header {
    pub(super) fn take(&mut self, line: &str) {
        self.processors = self.processors.take().or_else(|| Count::of(line, "MaxProcs"));
        self.nodes = self.nodes.take().or_else(|| Count::of(line, "MaxNodes"));
        let start = Count::of(line, "UnixStartTime").and_then(|start| i64::try_from(start.total).ok());
        self.start = self.start.or_else(|| Timestamp::from_second(start?).ok());
    }

    /// The sizes of the partitions are used if `suit` finds that the jobs keep to them. Partitions count from 1.
    pub(super) fn machines(&self, suit: impl Fn(&[u64]) -> bool) -> Vec<MachineGroup> {
        let Some(processors) = self.processors.as_ref().or(self.nodes.as_ref()).filter(|count| count.total > 0) else {
            return Vec::new();
        };
        let whole = group(processors.total, self.nodes.as_ref().map(|nodes| nodes.total), Vec::new());
        let node_parts = self.nodes.as_ref().map_or(&[][..], |nodes| &nodes.parts);
        let each_node = processors.total / whole.count;
        let sizes = match &processors.parts[..] {
            [] => node_parts.iter().map(|nodes| nodes.saturating_mul(each_node)).collect(),
            parts => parts.to_vec(),
        };
        if sizes.is_empty() || !suit(&sizes) {
            return vec![whole];
        }
        let partition = |(place, size): (usize, &u64)| {
            let nodes = node_parts.get(place).copied().or(size.is_multiple_of(each_node).then(|| size / each_node));
            group(*size, nodes, vec![(place + 1).to_string()])
        };
        sizes.iter().enumerate().map(partition).collect()
    }
}
