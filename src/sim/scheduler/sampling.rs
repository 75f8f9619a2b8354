//! Sparrow's design (Ousterhout and others, SOSP 2013): no central queue, but one on each machine, found by probing.
//!
//! It uses the crate's public names alone, and a test compiles it as a user's file to show that they are enough.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};
use std::ops::{Add, Sub};

use rustc_hash::FxHashMap;

use crate::{Action, Event, JobHandle, JobView, MachineId, MachineView, Result, Scheduler, Time, Turn};

/// New machines look at no more waiting jobs than this.
const MOST_OFFERED: usize = 10_000;
/// No more of the jobs that have waited try to evict in one turn once so many could not.
const MOST_REFUSED: usize = 32;

/// How a task finds its machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binding {
    Random,
    PerTask,
    Batch,
    Late,
}

/// In millionths of a CPU or a GPU and in bytes, so that sums are exact.
#[derive(Clone, Copy, Default)]
struct Size {
    cpus: u64,
    memory: u64,
    gpus: u64,
}

impl Size {
    fn new(cpus: f64, memory: u64, gpus: f64) -> Self {
        let millionths = |amount: f64| (amount * 1e6 + 0.5) as u64;
        Self { cpus: millionths(cpus), memory, gpus: millionths(gpus) }
    }

    fn of_task(job: &JobView<'_>) -> Self {
        Self::new(job.cpus(), job.memory_bytes(), job.gpus())
    }

    fn fits(self, machine: &MachineView<'_>) -> bool {
        let free = Self::new(machine.free_cpus(), machine.free_memory_bytes().unwrap_or(u64::MAX), machine.free_gpus());
        self.cpus <= free.cpus && self.memory <= free.memory && self.gpus <= free.gpus
    }
}

// Memory can add up past any count where it is no limit, and then the sum is not looked at.
impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            cpus: self.cpus + other.cpus,
            memory: self.memory.wrapping_add(other.memory),
            gpus: self.gpus + other.gpus,
        }
    }
}

impl Sub for Size {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            cpus: self.cpus - other.cpus,
            memory: self.memory.wrapping_sub(other.memory),
            gpus: self.gpus - other.gpus,
        }
    }
}

/// A task, or under late binding a reservation, that has been sent to a machine.
#[derive(Clone, Copy)]
struct Claim {
    job: JobHandle,
    size: Size,
}

#[derive(Clone, Default)]
struct Worker {
    queue: VecDeque<Claim>,
    /// The room of the reservations that are asking for a task.
    held: Size,
    /// Whether it is among the candidates.
    listed: bool,
}

#[derive(Clone)]
enum Message {
    /// Probes for so many tasks arrive, and read their machines' loads.
    Probes(Claim, usize, Vec<MachineId>),
    /// A claim joins the queue of each of these machines.
    Claims(Claim, Vec<MachineId>),
    /// A reservation hears whether its job has a task left.
    Answer(Claim, MachineId),
}

#[derive(Clone)]
pub(crate) struct Sampling {
    binding: Binding,
    probes: usize,
    delay: Time,
    workers: Vec<Worker>,
    /// The machines that are up, and some that have gone since.
    candidates: Vec<MachineId>,
    /// Those that take one delay, and those that take two. Each is in the order of arrival.
    in_flight: [VecDeque<(Time, Message)>; 2],
    /// How many claims of each live job are in flight or queued.
    claims: FxHashMap<JobHandle, usize>,
    /// The jobs that no machine that is up could hold.
    homeless: Vec<JobHandle>,
    /// The jobs that a quota, a constraint or a reservation has kept from the room that their claims reached.
    held_back: BTreeSet<JobHandle>,
    /// The machines that run nothing, but whose room is held for a job that has evicted others.
    spoken_for: BTreeSet<MachineId>,
    /// Under preemption, the jobs that have waited, highest priority first.
    by_priority: Option<BTreeSet<(Reverse<i64>, JobHandle)>>,
}

impl Scheduler for Sampling {
    fn schedule(&mut self, turn: &mut Turn<'_>) -> Result<()> {
        if self.workers.is_empty() {
            self.workers = vec![Worker::default(); turn.observe().machines().len()];
            for machine in turn.observe().machines().filter(MachineView::is_up) {
                self.list(machine.id());
            }
        }
        let events = turn.observe().events().to_vec();
        // Machines come first, so that all of an instant's are there to be probed, and freed room before new claims.
        let mut new_machines = Vec::new();
        for event in &events {
            if let Event::MachineUp(machine) = *event {
                self.list(machine);
                new_machines.push(machine);
            }
        }
        for event in &events {
            match *event {
                Event::Stopped { machine, .. } => self.run_queue(turn, machine)?,
                Event::MachineLeaving(machine) | Event::MachineDown(machine) => self.empty_queue(turn, machine)?,
                Event::Ended(job) => drop(self.claims.remove(&job)),
                _ => {}
            }
        }
        // No task would stop there to say that the room is no longer held.
        for machine in std::mem::take(&mut self.spoken_for) {
            self.run_queue(turn, machine)?;
        }
        self.deliver(turn)?;
        let mut wanting = Vec::new();
        if !new_machines.is_empty() {
            self.offer(turn, &new_machines)?;
            wanting.append(&mut self.homeless);
        }
        wanting.extend(events.iter().filter_map(|event| match *event {
            Event::Arrived(job) | Event::Requeued(job) => Some(job),
            _ => None,
        }));
        let has_changed = events.iter().any(|event| !matches!(event, Event::Woke(_)));
        for job in if has_changed { std::mem::take(&mut self.held_back) } else { BTreeSet::new() } {
            self.probe_where_allowed(turn, job)?;
            self.deliver(turn)?;
        }
        for job in &wanting {
            self.probe_for(turn, *job, false)?;
            // With no delay, the next job finds this one's tasks in place.
            self.deliver(turn)?;
        }
        if has_changed {
            self.make_room(turn, &wanting);
        }
        Ok(())
    }
}

impl Sampling {
    pub(crate) fn new(binding: Binding, probes: usize, delay: Time, evicts: bool) -> Self {
        Self {
            binding,
            probes,
            delay,
            workers: Vec::new(),
            candidates: Vec::new(),
            in_flight: Default::default(),
            claims: FxHashMap::default(),
            homeless: Vec::new(),
            held_back: BTreeSet::new(),
            spoken_for: BTreeSet::new(),
            by_priority: evicts.then(BTreeSet::new),
        }
    }

    /// Lets the jobs that have just come, and the first of the others, evict for the tasks that have no room.
    fn make_room(&mut self, turn: &mut Turn<'_>, newcomers: &[JobHandle]) {
        let Some(waiting) = &mut self.by_priority else { return };
        let waits = |turn: &Turn<'_>, job: JobHandle| {
            turn.observe().job(job).filter(|job| job.tasks_waiting() > 0).map(|job| job.priority())
        };
        let newcomers =
            BTreeSet::from_iter(newcomers.iter().filter_map(|job| Some((Reverse(waits(turn, *job)?), *job))));
        waiting.extend(&newcomers);
        let (mut refused, mut done) = (Vec::new(), Vec::new());
        for &(priority, job) in waiting.iter() {
            if waits(turn, job).is_none() {
                done.push((priority, job));
            } else if turn.act(Action::MakeRoom { job }).is_err() {
                refused.push((priority, job));
                if refused.len() == MOST_REFUSED {
                    break;
                }
            }
        }
        for (_, job) in
            newcomers.into_iter().filter(|newcomer| refused.get(MOST_REFUSED - 1).is_some_and(|last| newcomer > last))
        {
            // A refusal only means that it waits its turn.
            turn.act(Action::MakeRoom { job }).ok();
        }
        for job in done {
            waiting.remove(&job);
        }
    }

    /// Probes among the machines on which a job could start now, or else holds it back until something changes.
    fn probe_where_allowed(&mut self, turn: &mut Turn<'_>, job: JobHandle) -> Result<()> {
        if turn.room_for(job) > 0 {
            return self.probe_for(turn, job, true);
        }
        self.held_back.extend(turn.observe().job(job).filter(|job| job.tasks_waiting() > 0).map(|job| job.handle()));
        Ok(())
    }

    fn list(&mut self, machine: MachineId) {
        if !std::mem::replace(&mut self.workers[machine.index()].listed, true) {
            self.candidates.push(machine);
        }
    }

    /// Machines that have just come up take as many of the oldest waiting tasks as they have room for. Otherwise
    /// those would stay in their queues, and a machine that was launched for them would stand idle.
    fn offer(&mut self, turn: &mut Turn<'_>, machines: &[MachineId]) -> Result<()> {
        let state = turn.observe();
        let mut rooms = Vec::from_iter(machines.iter().filter_map(|id| Some((state.machine(*id)?, Size::default()))));
        let mut offers = Vec::new();
        for job in state.waiting().filter(|job| self.claims.contains_key(&job.handle())).take(MOST_OFFERED) {
            let (claim, mut chosen) = (Claim { job: job.handle(), size: Size::of_task(&job) }, Vec::new());
            for (machine, taken) in rooms.iter_mut().filter(|(machine, _)| machine.room_for(&job) > 0) {
                while chosen.len() < job.tasks_waiting() as usize && (*taken + claim.size).fits(machine) {
                    *taken = *taken + claim.size;
                    chosen.push(machine.id());
                }
            }
            if !chosen.is_empty() {
                offers.push((claim, chosen));
            }
        }
        for (claim, chosen) in offers {
            *self.claims.entry(claim.job).or_default() += chosen.len();
            self.send(turn, 1, Message::Claims(claim, chosen))?;
        }
        self.deliver(turn)
    }

    /// Looks for machines for those of a job's waiting tasks that no claim is out for.
    fn probe_for(&mut self, turn: &mut Turn<'_>, job: JobHandle, needs_room: bool) -> Result<()> {
        let Some(view) = turn.observe().job(job) else { return Ok(()) };
        let claim = Claim { job, size: Size::of_task(&view) };
        let tasks = (view.tasks_waiting() as usize).saturating_sub(self.claims.get(&job).copied().unwrap_or(0));
        if tasks == 0 {
            return Ok(());
        }
        let (draws, each) = match self.binding {
            Binding::Random => (1, tasks),
            Binding::PerTask => (tasks, self.probes),
            Binding::Batch | Binding::Late => (1, tasks * self.probes),
        };
        let mut machines = Vec::with_capacity(draws * each);
        for _ in 0..draws {
            if !self.draw(turn, (job, needs_room), each, &mut machines) {
                self.homeless.push(job);
                return Ok(());
            }
        }
        let (claims, message) = match self.binding {
            Binding::Random | Binding::Late => (machines.len(), Message::Claims(claim, machines)),
            Binding::PerTask | Binding::Batch => (tasks, Message::Probes(claim, tasks, machines)),
        };
        *self.claims.entry(job).or_default() += claims;
        self.send(turn, 1, message)
    }

    /// Adds `count` machines that could hold a task of the job, and says whether there are any. They are distinct
    /// unless there are too few.
    fn draw(
        &mut self,
        turn: &mut Turn<'_>,
        (job, needs_room): (JobHandle, bool),
        count: usize,
        drawn: &mut Vec<MachineId>,
    ) -> bool {
        let (first, mut seen) = (drawn.len(), 0);
        // A shuffle that stops as soon as it has enough.
        while drawn.len() < first + count && seen < self.candidates.len() {
            let pick = seen + turn.random().below(self.candidates.len() - seen);
            self.candidates.swap(seen, pick);
            let (id, state) = (self.candidates[seen], turn.observe());
            let Some(machine) = state.machine(id).filter(MachineView::is_up) else {
                self.workers[id.index()].listed = false;
                self.candidates.swap_remove(seen);
                continue;
            };
            if state
                .job(job)
                .is_some_and(|job| if needs_room { machine.room_for(&job) > 0 } else { machine.could_hold(&job) })
            {
                drawn.push(id);
            }
            seen += 1;
        }
        let distinct = drawn.len() - first;
        while distinct > 0 && drawn.len() < first + count {
            drawn.push(drawn[drawn.len() - distinct]);
        }
        distinct > 0
    }

    fn send(&mut self, turn: &mut Turn<'_>, delays: usize, message: Message) -> Result<()> {
        let (delay, wire) = (self.delay * delays as u64, &mut self.in_flight[delays - 1]);
        let arrives = turn.observe().now() + delay;
        if delay > Time::ZERO && wire.back().is_none_or(|(last, _)| *last < arrives) {
            turn.act(Action::WakeAfter { delay, token: 0 })?;
        }
        wire.push_back((arrives, message));
        Ok(())
    }

    /// Handles the messages that have arrived, those that were sent earlier first.
    fn deliver(&mut self, turn: &mut Turn<'_>) -> Result<()> {
        let now = turn.observe().now();
        let has_arrived = |(arrives, _): &mut (Time, Message)| *arrives <= now;
        while let Some((_, message)) = self.in_flight.iter_mut().rev().find_map(|wire| wire.pop_front_if(has_arrived)) {
            match message {
                Message::Probes(claim, tasks, probed) => {
                    let chosen = self.least_loaded(turn, tasks, &probed);
                    self.send(turn, 2, Message::Claims(claim, chosen))?;
                }
                Message::Claims(claim, machines) => {
                    for machine in machines {
                        self.workers[machine.index()].queue.push_back(claim);
                        self.run_queue(turn, machine)?;
                    }
                }
                Message::Answer(claim, machine) => {
                    let worker = &mut self.workers[machine.index()];
                    worker.held = worker.held - claim.size;
                    self.redeem(turn, claim, machine)?;
                    self.run_queue(turn, machine)?;
                }
            }
        }
        Ok(())
    }

    /// A machine for each task. Ties go to the one drawn first, which is a fair draw.
    fn least_loaded(&self, turn: &Turn<'_>, tasks: usize, probed: &[MachineId]) -> Vec<MachineId> {
        let load = |id: &MachineId| match turn.observe().machine(*id).filter(MachineView::is_up) {
            Some(machine) => machine.tasks() as usize + self.workers[id.index()].queue.len(),
            None => usize::MAX,
        };
        if self.binding == Binding::PerTask {
            return probed.chunks(self.probes).filter_map(|own| own.iter().copied().min_by_key(load)).collect();
        }
        // A machine that is probed again counts the task that its earlier probe would bring.
        let distinct = probed[1..].iter().position(|machine| *machine == probed[0]).map_or(probed.len(), |at| at + 1);
        let ranked = probed.iter().enumerate().map(|(at, machine)| (load(machine).saturating_add(at / distinct), at));
        let mut ranked: Vec<(usize, usize)> = ranked.collect();
        if tasks < ranked.len() {
            ranked.select_nth_unstable(tasks);
        }
        ranked[..tasks].iter().map(|(_, at)| probed[*at]).collect()
    }

    /// Serves a machine's queue from the front, for as long as there is room.
    fn run_queue(&mut self, turn: &mut Turn<'_>, id: MachineId) -> Result<()> {
        while let Some(&claim) = self.workers[id.index()].queue.front() {
            let Some(machine) = turn.observe().machine(id).filter(MachineView::is_up) else {
                return self.empty_queue(turn, id);
            };
            let worker = &mut self.workers[id.index()];
            if !(worker.held + claim.size).fits(&machine) {
                if self.by_priority.is_some() && machine.tasks() == 0 {
                    self.spoken_for.insert(id);
                }
                break;
            }
            worker.queue.pop_front();
            if self.binding == Binding::Late {
                worker.held = worker.held + claim.size;
                self.send(turn, 2, Message::Answer(claim, id))?;
            } else {
                self.redeem(turn, claim, id)?;
            }
        }
        Ok(())
    }

    /// Starts a task on the room that its claim has reached, if the job has one left.
    fn redeem(&mut self, turn: &mut Turn<'_>, claim: Claim, machine: MachineId) -> Result<()> {
        self.spend(claim);
        let job = claim.job;
        if turn.observe().job(job).is_some_and(|job| job.tasks_waiting() > 0)
            && turn.act(Action::Start { job, on: &[(machine, 1)] }).is_err()
        {
            match turn.observe().machine(machine).filter(MachineView::is_up) {
                Some(_) => self.probe_where_allowed(turn, job)?,
                None => self.probe_for(turn, job, false)?,
            }
        }
        Ok(())
    }

    fn spend(&mut self, claim: Claim) {
        if let Some(claims) = self.claims.get_mut(&claim.job) {
            *claims -= 1;
        }
    }

    /// The claims on a machine that has gone are made again elsewhere.
    fn empty_queue(&mut self, turn: &mut Turn<'_>, machine: MachineId) -> Result<()> {
        let queue = std::mem::take(&mut self.workers[machine.index()].queue);
        for claim in &queue {
            self.spend(*claim);
        }
        queue.iter().try_for_each(|claim| self.probe_for(turn, claim.job, false))
    }
}
