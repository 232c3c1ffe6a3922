"""`kwikcheck.replay`: the only way in which opening a result runs the code that it names."""

import os
from pathlib import Path
from typing import Any

from kwikcheck.agents.registry import AGENTS
from kwikcheck.checks.agent.replay import replay_agent
from kwikcheck.checks.learner.replay import replay_learner
from kwikcheck.checks.session import Options
from kwikcheck.errors import UsageError
from kwikcheck.learners.registry import LEARNERS
from kwikcheck.results.agent import AgentResult
from kwikcheck.results.base import Result
from kwikcheck.results.check import CheckResult, SubjectRecord
from kwikcheck.results.files import load
from kwikcheck.runtime.outputs import keeps_its_inputs
from kwikcheck.runtime.parallel import Pool
from kwikcheck.runtime.subject import Subject, locate


@keeps_its_inputs
def replay(
    result: Result | str | os.PathLike[str],
    subject: Any = None,
    *,
    family: Any = None,
    params: dict[str, Any] | None = None,
    jobs: int | None = None,
    step_timeout: float = 30.0,
    progress: bool = True,
) -> Result:
    """Run a check's witnesses again, on the learner or agent as it is now.

    `subject`, `family` and `params` stand in for those that the result names, which is needed for objects
    that have no file, such as a notebook's.
    """
    beside = None if isinstance(result, Result) else Path(result).parent
    stored = result if isinstance(result, Result) else load(result)
    if not isinstance(stored, CheckResult | AgentResult):
        raise UsageError(
            f"Only a check of a learner or an agent can be replayed, not a result of {stored.kind}."
        )
    options = Options(stored.effort.budget, stored.seed, stored.alpha, step_timeout, progress)
    with Pool(jobs) as pool:
        if isinstance(stored, AgentResult):
            return replay_agent(stored, find(stored.agent, subject, AGENTS, beside), params, pool, options)
        learner = find(stored.learner, subject, LEARNERS, beside)
        return replay_learner(stored, learner, {"family": family, "params": params}, pool, options)


def find(record: SubjectRecord, given: Any, built_in: dict[str, str], beside: Path | None) -> Subject:
    """A relative file is looked for where the check was run, then here, then beside the result."""
    if given is not None:
        return locate(given, built_in, "learner or agent")
    if record.reference is None:
        raise UsageError(
            f"{record.name} has no file to import. Pass it in: kwikcheck.replay(result, {record.name})."
        )
    file = record.reference.rpartition(":")[0]
    folders = [str(Path(each).resolve()) for each in (record.folder, ".", beside) if each]
    folder = next((each for each in folders if Path(each, file).is_file()), None)
    return locate(record.reference, built_in, "learner or agent", folder)
