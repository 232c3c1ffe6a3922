"""The verdict of `kwikcheck check NAME`, with no flag but a short budget, on the built-in learners."""

from benchmarks.harness import Case, Measurement

CORRECT = (
    *("counts", "counts-fixed-n", "ckwik-kr", "ckwik-fkr", "ridge", "memorisation", "enumeration"),
    *("deterministic-linear", "coin", "partition", "dice", "factored-counts", "union", "noisy-union"),
    *("ckwik-to-kwik", "output-combination", "cross-product", "kwik-lr"),
)
PRINTED = ("ckwik-kr-printed", "ckwik-kr-loss-printed", "ckwik-fkr-printed", "kwik-lr-printed")
CASES = [
    Case(
        f"built-in learners {verdict}",
        goal=len(names),
        params={"names": names, "verdict": verdict},
        unit="learners",
        higher_is_better=True,
        absolute=True,
    )
    for names, verdict in ((CORRECT, "not_refuted"), (PRINTED, "refuted"))
]


def ours(names: tuple[str, ...], verdict: str) -> Measurement:
    import kwikcheck

    return Measurement(sum(kwikcheck.check(name, budget=500_000).verdict == verdict for name in names))
