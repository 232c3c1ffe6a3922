"""The result of auditing published statements."""

from typing import Literal

from kwikcheck.results.base import Data, Result

AuditVerdict = Literal["proved", "not_refuted", "consistent", "refuted", "inconsistent", "inconclusive"]
Method = Literal["symbolic", "exact calculation", "property test", "simulation", "fitted exponent", "none"]
# What is at stake if the check fails. A "misuse" is a common mistake that belongs to no paper.
Role = Literal["statement", "proof step", "misprint", "misuse", "correction"]


class AuditedTwin(Data):
    """A false variant of a statement, given to the same check to show that the check can fail."""

    change: str
    verdict: AuditVerdict
    evidence: str


class AuditedStatement(Data):
    id: str
    source: str
    claim: str
    latex: str | None = None
    role: Role
    method: Method
    verdict: AuditVerdict
    finding: str  # the verdict and the role in words, such as "false step in a proof"
    evidence: str  # the counterexample or the ground covered, with its numbers
    corrected: str | None = None  # the id of the statement to use instead
    twin: AuditedTwin | None = None  # tried only if the statement passed
    cpu_seconds: float  # without the workers that run a learner or an agent


class AuditResult(Result):
    kind: Literal["audit"] = "audit"
    summary: str
    seed: int
    alpha: float  # shared by all the simulations
    statements: list[AuditedStatement]
