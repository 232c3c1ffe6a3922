"""What every check is run inside: a budget, a progress bar, and an orderly end."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from kwikcheck.checks.budget import Account
from kwikcheck.checks.campaign import Campaign
from kwikcheck.errors import UsageError
from kwikcheck.runtime.budget import Budget
from kwikcheck.runtime.guard import Fault, check_timeout, death_fault
from kwikcheck.runtime.parallel import Pool
from kwikcheck.runtime.progress import progress_bar
from kwikcheck.runtime.watchdog import WorkerDied


@dataclass(frozen=True)
class Options:
    budget: str | float = "30s"
    seed: int = 0
    alpha: float = 1e-6
    step_timeout: float = 30.0
    progress: bool = True

    def __post_init__(self) -> None:
        Budget.parse(self.budget)
        check_timeout(self.step_timeout)
        if not 1e-200 <= self.alpha < 1:
            raise UsageError(f"alpha must be between 0 and 1, not {self.alpha}.")
        if not (isinstance(self.seed, int) and self.seed >= 0):
            raise UsageError(f"The seed must be a whole number that is not negative, not {self.seed!r}.")


class Session:
    def __init__(self, campaign: Campaign, step_timeout: float) -> None:
        self.campaign, self.pool, self.account = campaign, campaign.pool, campaign.account
        self.fault: Fault | None = None
        self.interrupted = False
        self._step_timeout = step_timeout

    @property
    def ended_early(self) -> bool:
        return self.interrupted or self.fault is not None

    @contextmanager
    def keeping_findings(self) -> Iterator[None]:
        """End this block, and only this block, on Ctrl-C or a failure of the user's code."""
        try:
            yield
        except KeyboardInterrupt:
            self.interrupted = True
        except Fault as fault:
            self.fault = self.fault or fault
        except WorkerDied as death:
            self.fault = self.fault or death_fault(death, self._step_timeout)
        if self.ended_early:
            with suppress(KeyboardInterrupt):
                self.pool.settle()


@contextmanager
def open_session(pool: Pool, options: Options, label: str) -> Iterator[Session]:
    with progress_bar(label, 1, options.progress) as advance_to:
        account = Account(Budget.parse(options.budget), pool.jobs)

        def report(note: str) -> None:
            advance_to(account.spent / account.total, note)

        yield Session(Campaign(pool, account, options.seed, options.alpha, report), options.step_timeout)
