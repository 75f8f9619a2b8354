//! A graph of matrices to the jobs that compute it: chains are ordered for the least work, and steps that go element by
//! element are folded into the job that makes their input.

use rustc_hash::FxHashMap;

use super::graph::{Graph, Matrix, Shape, Step, turned};
use crate::error::{Error, Result};

const MAX_JOBS: usize = 500;
/// Ordering a chain takes the cube of its length, so a longer one is ordered in pieces.
const LONGEST_CHAIN: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    /// A node of the graph, which is in storage.
    Input(usize),
    MatrixJob(usize),
}

/// How a job uses an operand, which says what each of its tasks reads of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Left,
    Right,
    Each,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Operand {
    pub(super) origin: Origin,
    pub(super) transposed: bool,
}

#[derive(Clone, Debug)]
pub(super) struct MatrixJob {
    pub(super) id: String,
    pub(super) shape: Shape,
    pub(super) flops: f64,
    /// With each operand's size in bytes.
    pub(super) operands: Vec<(Role, Operand, f64)>,
    /// Whether the program ends with it, so that it must reach the primary machines.
    pub(super) is_result: bool,
}

impl MatrixJob {
    /// The earlier jobs that it reads.
    pub(super) fn sources(&self) -> impl Iterator<Item = usize> {
        self.operands
            .iter()
            .filter_map(|(_, operand, _)| if let Origin::MatrixJob(job) = operand.origin { Some(job) } else { None })
    }
}

struct Translator<'a> {
    graph: &'a Graph,
    /// How often each node is used by those that the results need.
    uses: Vec<usize>,
    /// What each node has come to. A product that is used once stays a list of factors, to join a longer chain.
    made: Vec<Vec<Operand>>,
    products: FxHashMap<(Operand, Operand), usize>,
    jobs: Vec<MatrixJob>,
    /// Whether each job has other users than the node that made it.
    shared: Vec<bool>,
}

fn operands_of(step: &Step) -> Vec<Matrix> {
    match step {
        Step::Input(_) => Vec::new(),
        Step::Product(factors) => factors.clone(),
        Step::Each(_, first, second, _) => [Some(*first), *second].into_iter().flatten().collect(),
    }
}

pub(super) fn translate(graph: &Graph) -> Result<Vec<MatrixJob>> {
    let count = graph.steps.len();
    let mut uses = Vec::from_iter((0..count).map(|node| 2 * usize::from(graph.results.contains(&node))));
    for node in (0..count).rev() {
        if uses[node] > 0 {
            operands_of(&graph.steps[node]).iter().for_each(|operand| uses[operand.node] += 1);
        }
    }
    let mut translator = Translator {
        graph,
        uses,
        made: vec![Vec::new(); count],
        products: FxHashMap::default(),
        jobs: Vec::new(),
        shared: Vec::new(),
    };
    for node in 0..count {
        if translator.uses[node] > 0 {
            translator.make(node)?;
        }
    }
    let mut jobs = translator.jobs;
    if jobs.iter().any(|job| job.shape.bytes() > 1e18 || job.flops > 1e24) {
        return Err(Error::input(
            "has a step that is too large: the most is an exabyte of output, and 1e24 operations",
        ));
    }
    jobs.iter_mut().zip(1..).for_each(|(job, number)| {
        job.id = if job.id.is_empty() { format!("step-{number}") } else { format!("{}-{number}", job.id) }
    });
    Ok(jobs)
}

impl Translator<'_> {
    fn make(&mut self, node: usize) -> Result<()> {
        self.made[node] = match &self.graph.steps[node] {
            Step::Input(_) => vec![Operand { origin: Origin::Input(node), transposed: false }],
            Step::Product(factors) => {
                let mut chain = Vec::new();
                for factor in factors.iter().flat_map(|factor| self.factors(*factor)).collect::<Vec<_>>() {
                    if chain.len() == LONGEST_CHAIN {
                        chain = vec![self.multiply(&chain)?];
                    }
                    chain.push(factor);
                }
                if self.uses[node] == 1 { chain } else { vec![self.multiply(&chain)?] }
            }
            Step::Each(..) => vec![self.each(node)?],
        };
        if let [Operand { origin: Origin::MatrixJob(job), .. }] = self.made[node][..] {
            self.shared[job] |= self.uses[node] > 1;
            self.jobs[job].is_result |= self.graph.results.contains(&node);
            self.graph.names[node].iter().for_each(|name| self.jobs[job].id.clone_from(name));
        }
        Ok(())
    }

    fn factors(&self, matrix: Matrix) -> Vec<Operand> {
        let made = &self.made[matrix.node];
        let places = Vec::from_iter(
            made.iter().enumerate().map(|(node, operand)| Matrix { node, transposed: operand.transposed }),
        );
        turned(&places, matrix.transposed)
            .into_iter()
            .map(|place| Operand { transposed: place.transposed, ..made[place.node] })
            .collect()
    }

    fn shape(&self, operand: Operand) -> Shape {
        match operand.origin {
            Origin::Input(node) => self.graph.shapes[node],
            Origin::MatrixJob(job) => self.jobs[job].shape,
        }
        .turned(operand.transposed)
    }

    fn push(&mut self, shape: Shape, flops: f64, operands: &[(Role, Operand)]) -> Result<usize> {
        if self.jobs.len() == MAX_JOBS {
            return Err(Error::input("comes to more than 500 jobs").with_help("plan fewer iterations"));
        }
        let operands = operands.iter().map(|(role, operand)| (*role, *operand, self.shape(*operand).bytes())).collect();
        self.jobs.push(MatrixJob { id: String::new(), shape, flops, operands, is_result: false });
        self.shared.push(false);
        Ok(self.jobs.len() - 1)
    }

    /// The product of a chain, in the order of least work. Ties go from the left, as it is written; but where a
    /// factor repeats they go to halves, whose equal parts are made once.
    fn multiply(&mut self, chain: &[Operand]) -> Result<Operand> {
        let count = chain.len();
        let repeats = (1..count).any(|factor| chain[..factor].contains(&chain[factor]));
        // For each first factor and each length: the least work, the shape, and the length of the left part.
        let mut best = Vec::from_iter(chain.iter().map(|factor| vec![(0.0, self.shape(*factor), 0)]));
        for length in 2..=count {
            for first in 0..=count - length {
                let split = |left: usize| {
                    let (a, b) = (best[first][left - 1], best[first + left][length - left - 1]);
                    let (shape, flops) = a.1.times(b.1);
                    (a.0 + b.0 + flops, shape, left)
                };
                let better = |a: (f64, Shape, usize), b: (f64, Shape, usize)| {
                    let wins_a_tie = !repeats || (2 * b.2).abs_diff(length) < (2 * a.2).abs_diff(length);
                    if b.0 < a.0 * (1.0 - 1e-12) || (b.0 <= a.0 * (1.0 + 1e-12) && wins_a_tie) { b } else { a }
                };
                let chosen = (2..length).map(split).fold(split(1), better);
                best[first].push(chosen);
            }
        }
        self.build(chain, &best, 0, count)
    }

    fn build(
        &mut self,
        chain: &[Operand],
        best: &[Vec<(f64, Shape, usize)>],
        first: usize,
        length: usize,
    ) -> Result<Operand> {
        if length == 1 {
            return Ok(chain[first]);
        }
        let split = best[first][length - 1].2;
        let (left, right) =
            (self.build(chain, best, first, split)?, self.build(chain, best, first + split, length - split)?);
        let job = match self.products.get(&(left, right)) {
            Some(&job) => {
                self.shared[job] = true;
                job
            }
            None => {
                let (shape, flops) = self.shape(left).times(self.shape(right));
                self.push(shape, flops, &[(Role::Left, left), (Role::Right, right)])?
            }
        };
        self.products.insert((left, right), job);
        Ok(Operand { origin: Origin::MatrixJob(job), transposed: false })
    }

    fn each(&mut self, node: usize) -> Result<Operand> {
        let shape = self.graph.shapes[node];
        let operands =
            operands_of(&self.graph.steps[node]).into_iter().map(|matrix| self.multiply(&self.factors(matrix)));
        let mut operands = operands.collect::<Result<Vec<_>>>()?;
        let flops = operands.iter().map(|operand| self.shape(*operand).elements()).fold(shape.elements(), f64::max);
        let job_of = |operand: &Operand| if let Origin::MatrixJob(job) = operand.origin { Some(job) } else { None };
        operands.sort_by_key(job_of);
        // Only the latest of its inputs can take the step in, and only if nothing else wants that input as it is.
        let host = operands.last().and_then(job_of).filter(|job| {
            !self.shared[*job] && self.jobs[*job + 1..].iter().all(|later| later.sources().all(|source| source != *job))
        });
        let Some((job, host)) = host.zip(operands.pop_if(|_| host.is_some())) else {
            let operands = Vec::from_iter(operands.into_iter().map(|operand| (Role::Each, operand)));
            return self
                .push(shape, flops, &operands)
                .map(|job| Operand { origin: Origin::MatrixJob(job), transposed: false });
        };
        for other in operands {
            let bytes = self.shape(other).bytes();
            self.jobs[job].operands.push((
                Role::Each,
                Operand { transposed: other.transposed != host.transposed, ..other },
                bytes,
            ));
        }
        self.products.retain(|_, product| *product != job);
        (self.jobs[job].shape, self.jobs[job].flops) = (shape.turned(host.transposed), self.jobs[job].flops + flops);
        Ok(host)
    }
}
