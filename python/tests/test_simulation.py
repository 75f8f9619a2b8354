"""Stepping, observing, acting and forking, on runs worked by hand."""

import math
import random
from pathlib import Path

import numpy as np
import pytest

import stratosim
from stratosim import GiveUp, Place, Preempt, Refusal, Start, WakeAfter


def external(*jobs):
    scenario = {"manager.kind": "external", "pool.p": {"machines": 2, "cpus": 2}, "workload.w.jobs": list(jobs)}
    simulation = stratosim.Simulation(scenario)
    assert simulation.next_decision()
    return simulation


def test_each_action_does_what_it_says():
    run = external({"runtime": 10, "tasks": 3, "limit": 50, "estimate": 20, "user": "ann"}, {"runtime": 5, "tasks": 3})
    first, second = run.observe().waiting
    assert (first.id, first.user, first.estimate_s, first.limit_s, second.estimate_s) == ("1", "ann", 20, 50, 5)
    assert [(event.kind, event.job) for event in run.observe().events] == [("arrived", first), ("arrived", second)]

    run.act(Start(first, [(1, 2), (run.observe().machines[0], 1)]))
    assert run.observe().machines_of(first) == [(0, 1), (1, 2)] and run.observe().job(first).expected_end_s == 20
    assert (run.act(Place(second)), run.act(Place(second))) == (1, 0)
    run.act(GiveUp(second))
    run.act(WakeAfter(2, token=9))
    assert run.next_decision() and (run.now, run.observe().events[0].token) == (2, 9)
    run.act(Preempt(first))
    assert run.act(Place(first.handle, 3)) == 3
    while run.next_decision():
        pass
    assert (run.now, run.has_ended, run.metrics()["jobs_abandoned"], run.observe().totals.cpu_s) == (12, True, 1, 41)


def test_a_refusal_says_why_and_changes_nothing():
    run = external({"runtime": 10, "tasks": 5})
    (job,) = run.observe().waiting
    for action, words in [
        (Place(job, 5), "only 4"),
        (Place(job, -1), "no number of tasks"),
        (Start(job, 0, 3), "too little free: it has cpus=2, .* needs cpus=1, .* room for 2"),
        (Start(job, -1), "no machine"),
        (Start(job, 2), "no machine"),
        (Preempt(job), "no task running"),
        (WakeAfter(0), "above 0"),
        (stratosim.Pick(job), "external"),
    ]:
        with pytest.raises(Refusal, match=words):
            run.act(action)
    assert run.observe().free_cpus == 4
    assert (run.turn().room_for(job), run.turn().room_for(job, on=0), run.observe().room_for(job, on=1)) == (4, 2, 2)


def test_arrays_hold_what_the_objects_do():
    run = external({"runtime": 10, "cpus": 0.5, "limit": 30}, {"runtime": 5, "tasks": 9})
    run.act(Place(run.observe().waiting[1]))
    seen = run.observe()
    for array, objects in [
        (seen.waiting_array(), seen.waiting),
        (seen.running_array(), seen.running),
        (seen.machines_array(), seen.machines),
    ]:
        assert len(array) == len(objects) > 0
        for name in array.dtype.names:
            np.testing.assert_array_equal(array[name], np.array([getattr(one, name) for one in objects], float))


def test_a_fork_goes_its_own_way_with_its_own_copy_of_the_scheduler(crowded):
    class EveryOther(stratosim.Scheduler):
        turns = 0

        def schedule(self, turn):
            self.turns += 1
            for job in turn.waiting[:: 1 if self.turns % 2 else -1]:
                turn.place(job)

    scenario = stratosim.Scenario(crowded, set={"manager.kind": "every-other"}, schedulers=[EveryOther])
    run = stratosim.Simulation(scenario, replication=2)
    run.step_to(300)
    fork = run.fork()
    fork.run()
    assert run.now == 300
    run.run()
    assert run.metrics() == fork.metrics()
    assert run.metrics()["wait_mean_s"] == stratosim.run(scenario).runs["wait_mean_s"][3]


def test_a_scheduler_looks_ahead_in_a_fork():
    def cost(turn, job):
        fork = turn.look_ahead()
        fork.act(Place(job))
        while fork.next_decision():
            for other in fork.observe().waiting:
                fork.act(Place(other))
        return fork.observe().totals.wait_s

    def wise(turn):
        if turn.free_cpus and turn.waiting:
            turn.place(min(turn.waiting, key=lambda job: cost(turn, job)))

    scenario = {"pool.p": {"machines": 1, "cpus": 1}, "workload.w.jobs": [{"runtime": 60}, {"runtime": 10}]}
    assert stratosim.run(scenario, set={"manager.kind": "wise"}, schedulers=[wise]).runs["wait_max_s"][0] == 10


def test_a_scheduler_evicts_by_the_scenarios_rules():
    jobs = [{"runtime": 60}, {"submit": 5, "runtime": 10, "priority": 1, "account": "urgent"}]
    scenario = {"pool.p": {"machines": 1, "cpus": 1}, "workload.w.jobs": jobs, "manager.preemption.mode": "suspend"}

    def evicting(turn):
        for job in turn.waiting:
            if turn.room_for(job):
                turn.place(job, 1)
            elif job.account == "urgent":
                turn.make_room(job)

    runs = stratosim.run(scenario, set={"manager.kind": "evicting"}, schedulers=[evicting]).runs
    assert (runs["preemptions"][0], runs["wait_max_s"][0], runs["end_s"][0]) == (1, 0, 70)

    simulation = stratosim.Simulation(scenario, set={"manager.kind": "external"})
    for action in stratosim.Place, stratosim.MakeRoom:
        assert simulation.next_decision()
        [job] = simulation.observe().waiting
        assert simulation.observe().could_hold(job, on=0)
        simulation.act(action(job))
    simulation.step_to(6)
    assert [job.account for job in simulation.observe().running] == ["urgent"]


def test_wild_calls_raise_and_never_overfill_a_machine(crowded):
    dice, jobs = random.Random(1), []
    wild = [None, -1, 0, 1, 2, 3, 2**31, 2**70, 0.5, math.nan, math.inf, "x", [], [(0, 1)], [(0, 2**32 - 1)] * 3]
    names = ["place", "start", "preempt", "give_up", "wake_after", "pick", "room_for", "could_hold", "machine", "job"]
    for replication in range(1, 4):
        run = stratosim.Simulation(crowded, replication=replication, set={"manager.kind": "external"})
        while run.next_decision(until_s=1000):
            # Those of earlier runs are among them.
            jobs += run.observe().waiting[-1:]
            for _ in range(20):
                arguments = [dice.choice(dice.choice([jobs, jobs[-3:], wild])), *dice.sample(wild, dice.randrange(3))]
                try:
                    getattr(run.turn(), dice.choice(names))(*arguments)
                except (TypeError, ValueError, OverflowError):
                    continue
            assert all(0 <= machine.free_cpus <= 4 for machine in run.observe().machines)
        assert run.observe().totals.cpu_s > 0


def test_tasks_that_stop_for_cleaner_power_are_paused():
    grid = {"time": [f"2030-01-07T0{hour}:00Z" for hour in range(5)], "carbon": [1, 9, 1, 9, 9]}
    Path("grid.csv").write_text("time,carbon_intensity\n" + "".join(map("{},{}\n".format, *grid.values())))
    defer = {"by": "carbon", "forecast": "perfect", "pause": True}
    scenario = {
        "start": grid["time"][0],
        "manager.kind": "external",
        "pool.p": {"machines": 1, "cpus": 1, "power": {"idle": 0, "busy": 1}, "grid": {"carbon": "grid.csv"}},
        "workload.w": {"defer": defer, "jobs": [{"runtime": "2h", "deadline": "4h"}]},
    }
    run, causes = stratosim.Simulation(scenario), []
    while run.next_decision():
        causes += [event.cause for event in run.observe().events if event.kind == "stopped"]
        for job in run.observe().waiting:
            run.act(Place(job))
    assert causes[0] == "paused"
