//! The indexed rules against plain ones that scan every machine for every task.

use super::*;
use crate::engine::Seed;
use crate::units::{Bytes, Cpus, Gpus, PoolSetId};

fn stream(purpose: &str) -> Stream {
    Seed { seed: 1, replication: 1 }.stream("placement test", purpose)
}

fn resources(cpus: usize, memory: usize) -> Resources {
    Resources { cpus: Cpus::whole(cpus as u64), memory: Bytes(memory as u64), gpus: Gpus(0) }
}

fn layout(machines: u32, headroom: f64) -> Layout {
    let pools = [("small", resources(8, 16)), ("large", resources(16, 16))];
    Layout::new(pools.map(|(name, capacity)| (name.to_owned(), machines, capacity)), headroom)
}

/// Free capacity, dense or sparse, with random amounts free.
fn stocked(layout: &Layout, order: MachineOrder, sparse: bool, stream: &mut Stream) -> (FreeCapacity, Vec<Resources>) {
    let mut room = if sparse { FreeCapacity::sparse(order) } else { FreeCapacity::dense(layout, order) };
    let free = Vec::from_iter((0..layout.machine_count()).map(|_| resources(stream.below(9), stream.below(17))));
    (0..).zip(&free).for_each(|(id, amount)| room.put(layout, MachineId(id), *amount));
    room.indexed(layout);
    (room, free)
}

#[test]
fn the_fitting_rules_choose_what_a_scan_chooses() {
    let mut stream = stream("fit");
    let mut layout = layout(700, 0.0);
    let sets = [PoolSetId::ALL, layout.set_of(vec![1])];
    for (placement, sparse) in
        [Placement::FirstFit, Placement::BestFit, Placement::WorstFit].iter().flat_map(|p| [(p, false), (p, true)])
    {
        let mut placer = Placer::new(placement, stream.child(0));
        let (mut room, mut free) = stocked(&layout, placer.order(), sparse, &mut stream);
        let mut plan = Plan::default();
        for _ in 0..200 {
            let mut need =
                Need { pools: sets[stream.below(2)], each: resources(1 + stream.below(6), stream.below(12)) };
            // So there are more sizes than the bounds have steps.
            need.each.cpus.0 -= stream.below(8) as u64;
            let tasks = 1 + stream.below(12) as u32;
            placer.plan(&mut room, &layout, &need, tasks, &mut plan);
            plan.allocations()
                .iter()
                .for_each(|allocation| assert!(room.take(&layout, allocation.machine, need.each * allocation.tasks)));
            for _ in 0..tasks {
                let allowed = layout.shapes(need.pools).flat_map(|pool| pool.machines.clone()).map(MachineId);
                let fitting = allowed.filter(|machine| free[machine.index()].covers(&need.each));
                if let Some(machine) =
                    fitting.min_by_key(|id| (placer.order().rank(&layout, *id, free[id.index()]), *id))
                {
                    free[machine.index()] -= need.each;
                }
            }
            let returned = stream.below(free.len());
            free[returned] += need.each;
            room.put(&layout, MachineId(returned as u32), need.each);
            room.indexed(&layout);
            assert!((0..).zip(&free).all(|(id, expected)| room.on(MachineId(id)) == *expected));
        }
    }
}

/// The packed rule just as the manual words it.
fn plain_packed(
    layout: &Layout,
    mut free: Vec<Resources>,
    each: Resources,
    tasks: u32,
    stream: &mut Stream,
) -> Vec<usize> {
    let pool = |index: usize| layout.shape_of(MachineId(index as u32));
    let mut order = Vec::from_iter(0..free.len());
    order.sort_by_key(|&m| {
        (pool(m).lesser_share(free[m]).to_bits(), pool(m).machines.start, pool(m).usable(free[m]), m)
    });
    let mut chosen = Vec::new();
    for _ in 0..tasks {
        let fits = |at: &usize| pool(order[*at]).usable(free[order[*at]]).covers(&each);
        let mut draw = |first: usize| (0..6).map(|_| first + stream.below(9.min(order.len() - first))).find(fits);
        let Some(at) = (0..order.len()).filter(fits).find_map(&mut draw) else { break };
        free[order[at]] -= each;
        chosen.push(order[at]);
    }
    chosen
}

fn plain_random(mut free: Vec<Resources>, each: Resources, tasks: u32, stream: &mut Stream) -> Vec<usize> {
    let mut place = |_| {
        let fitting = Vec::from_iter((0..free.len()).filter(|machine| free[*machine].covers(&each)));
        let machine = *fitting.get(stream.below(fitting.len()))?;
        free[machine] -= each;
        Some(machine)
    };
    (0..tasks).map_while(&mut place).collect()
}

#[test]
fn the_random_rules_spread_tasks_as_plain_ones_do() {
    const TRIALS: usize = 8000;
    let packed = Placement::Packed { window: 8, headroom: 0.1 };
    let mut stream = stream("spread");
    for (placement, each, tasks) in [
        (&packed, resources(1, 4), 20),
        (&packed, resources(5, 9), 4),
        (&Placement::Random, resources(1, 4), 20),
        (&Placement::Random, resources(7, 12), 2),
    ] {
        let layout = layout(60, placement.headroom());
        let mut placer = Placer::new(placement, stream.child(u64::from(tasks)));
        let (mut room, free) = stocked(&layout, placer.order(), false, &mut stream);
        let (mut fast, mut plain, mut plan) = (vec![0.0; free.len()], vec![0.0; free.len()], Plan::default());
        for _ in 0..TRIALS {
            placer.plan(&mut room, &layout, &Need { pools: PoolSetId::ALL, each }, tasks, &mut plan);
            plan.allocations()
                .iter()
                .for_each(|allocation| fast[allocation.machine.index()] += f64::from(allocation.tasks));
            let chosen = match placement {
                Placement::Random => plain_random(free.clone(), each, tasks, &mut stream),
                _ => plain_packed(&layout, free.clone(), each, tasks, &mut stream),
            };
            chosen.into_iter().for_each(|machine| plain[machine] += 1.0);
        }
        assert!(plain.iter().sum::<f64>() > TRIALS as f64);
        for (fast, plain) in fast.iter().zip(&plain) {
            // Four standard deviations of the difference of two counts, each no wider than Poisson.
            assert!((fast - plain).abs() <= 4.0 * (fast + plain).sqrt(), "{fast} against {plain}");
        }
    }
}
