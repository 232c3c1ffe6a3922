"""The built-in learners by name. They are given as text, so that listing them imports nothing."""

_PLACES = {
    "counts": "counts:Counts",
    "counts-fixed-n": "counts:FixedCounts",
    "ckwik-kr": "kernel_regression:KernelRegression",
    "ckwik-kr-printed": "printed_kernel_regression:PrintedKernelRegression",
    "ckwik-kr-loss-printed": "printed_kernel_regression:NeighbourLoss",
}
LEARNERS = {name: f"kwikcheck.learners.{place}" for name, place in _PLACES.items()}
