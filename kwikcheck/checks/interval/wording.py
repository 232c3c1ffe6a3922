"""An interval's claim in words."""

from kwikcheck.checks.interval.claim import IntervalClaim
from kwikcheck.results.check import Part


def part(claim: IntervalClaim) -> Part:
    samples, target = claim.kind.samples, claim.kind.next_draw if claim.target == "next" else claim.kind.truth
    least, most = claim.sizes
    sizes = f"n = {least:,}" if least == most else f"n from {least:,} to {most:,}"
    when = (
        f"at every {sizes} at once" if claim.scope == "run" else f"at {'each fixed ' * (least < most)}{sizes}"
    )
    words = (
        f"Given n independent {samples}, the interval contains {target} with probability at least 1 − δ, "
        f"{when}."
    )
    return Part(name="coverage", title="Coverage", claim=words)


def not_tested(claim: IntervalClaim) -> list[str]:
    notes = ["Samples that are not independent, or not all from one distribution."]
    if claim.scope == "step":
        notes.append(
            "Whether the interval stays valid if you look at it at several n, or choose n after seeing "
            "the samples. To test that, use --scope run."
        )
    if not isinstance(claim.data, str):
        notes.append("Any distribution that the sampler does not draw from.")
    return notes
