"""A fast, deterministic discrete-event simulator of data centres.

>>> import stratosim
>>> results = stratosim.run("quickstart", replications=2)
>>> results.summary.columns[:2]
['manager.kind', 'workload.batch.gap.mean']

docs/reference/python.md is the reference, and docs/guides/your-own-scheduler.md a guide.
"""

import importlib.util

from ._actions import Action, GiveUp, MakeRoom, Pick, Place, Preempt, Start, WakeAfter
from ._checker import Flaw, check_scheduler
from ._errors import InputError, Refusal, StratosimWarning
from ._frame import Frame
from ._native import VERSION as __version__
from ._native import (
    Decision,
    Event,
    JobHandle,
    JobView,
    Machine,
    MachineView,
    Observation,
    PolicyContext,
    Totals,
    Trial,
    Turn,
)
from ._policies import Scheduler
from ._results import PairedComparison, Results
from ._results import open as open  # not in __all__, where it would hide the builtin
from ._running import run
from ._scenario import Scenario
from ._search import Candidate, Finding, search
from ._simulation import Simulation
from ._tools import Imported, Plan, dataset, import_log, plan

__all__ = [
    "Action",
    "Candidate",
    "Decision",
    "Event",
    "Finding",
    "Flaw",
    "Frame",
    "GiveUp",
    "Imported",
    "InputError",
    "JobHandle",
    "JobView",
    "Machine",
    "MachineView",
    "MakeRoom",
    "Observation",
    "PairedComparison",
    "Pick",
    "Place",
    "Plan",
    "PolicyContext",
    "Preempt",
    "Refusal",
    "Results",
    "Scenario",
    "Scheduler",
    "Simulation",
    "Start",
    "StratosimWarning",
    "Totals",
    "Trial",
    "Turn",
    "WakeAfter",
    "__version__",
    "check_scheduler",
    "dataset",
    "import_log",
    "plan",
    "run",
    "search",
]

if importlib.util.find_spec("gymnasium"):
    from . import envs

    envs.register()
