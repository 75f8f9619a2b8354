"""Plans, searches, data sets and imports."""

import json
from pathlib import Path

import pandas as pd
import pytest

import stratosim

FLEET = {"pool.vm": {"cpus": 1, "price": 1, "billing": "hour"}, "workload.w.jobs": [{"tasks": 12, "runtime": "10m"}]}


def test_a_planner_bisects():
    def bisect(trials):
        too_few = max([0] + [int(trial.label("machines")) for trial in trials if trial.fails])
        enough = min([16] + [int(trial.label("machines")) for trial in trials if not trial.fails])
        if (machines := (too_few + enough) // 2) > too_few:
            scenario = stratosim.Scenario(FLEET, set={"pool.vm.machines": machines})
            return [stratosim.Candidate(scenario, machines=machines)]

    finding = stratosim.search(bisect, at_most={"end_s": 1800}, replications=2)
    assert [trial.label("machines") for trial in finding.trials] == ["8", "4", "2", "3"]
    assert (finding.winner.label("machines"), finding.winner.mean("cost")) == ("4", 4)


def test_a_sweep_is_a_list_of_candidates():
    sweep = stratosim.Scenario(FLEET, set={"sweep.pool.vm.machines": range(1, 9)})
    assert stratosim.search(sweep, at_most={"end_s": 1200}, replications=2).winner.label("pool.vm.machines") == "6"
    assert stratosim.search(sweep, at_most={"end_s": 1}, replications=2).winner is None
    with pytest.raises(ZeroDivisionError):
        stratosim.search(lambda trials: 1 / 0)


def test_plan_gives_what_the_command_writes(command):
    command("init", "partition/tag-corpus")
    command("plan", "tag-corpus.toml", "--out", "theirs")
    plan = stratosim.plan("partition/tag-corpus")
    assert plan.feasible and plan.figures == json.loads(Path("theirs/plan.json").read_text())
    assert list(plan.tables["candidates"]["cost"]) == pytest.approx(
        list(pd.read_csv("theirs/candidates.csv")["cost"]), nan_ok=True
    )
    with pytest.raises(stratosim.InputError, match="fleet"):
        stratosim.plan({"kind": "flet"})


def test_dataset_gives_what_the_command_writes(command, crowded):
    switching = {
        "manager.kind": "switching",
        "manager.switching": {"selector": "coin", "every": 100},
        "manager.think.job": 1,
    }
    scenario = crowded | switching | {"dataset": {"label": "look-ahead", "look_ahead": 200}}
    table = stratosim.dataset(scenario, out="out")
    written = pd.read_csv("out/dataset.csv")
    pd.testing.assert_frame_equal(table.to_pandas(), written, check_dtype=False, check_exact=True)
    assert len(table) > 20 and list(stratosim.dataset(scenario, set={"output.format": "parquet"})["label"]) == list(
        table["label"]
    )


def test_a_data_frame_is_imported_and_replayed():
    log = pd.DataFrame({"id": ["007", "8"], "queued": [0, 5], "took": [2, 3], "cores": [4, 4]})
    imported = stratosim.import_log(
        log, map={"job": "id", "submit_s": "queued", "runtime_s": "took:min", "cpus": "cores"}
    )
    assert (list(imported.jobs["job"]), list(imported.jobs["runtime_s"]), imported.figures["jobs"]) == (
        ["007", "8"],
        [120, 180],
        2,
    )
    assert set(stratosim.run(imported.scenario).runs["jobs_finished"]) == {2}
    with pytest.raises(stratosim.InputError, match="swf"):
        stratosim.import_log(log, format="sfw")


def test_a_site_is_imported_and_names_stay_text(tmp_path):
    (tmp_path / "slurm.conf").write_text("ClusterName=c\nNodeName=n[1-3] CPUs=8\nPartitionName=p Nodes=ALL\n")
    (tmp_path / "log").write_text("JobID|Submit|Elapsed|NCPUS|Account\n1|2025-03-03T00:00:00|00:10:00|1|007\n")
    imported = stratosim.import_log(tmp_path / "log", site=tmp_path / "slurm.conf")
    assert [pool["machines"] for pool in imported.figures["pools"]] == [3]
    assert list(imported.jobs["account"]) == ["007"]
