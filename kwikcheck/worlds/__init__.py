"""Ground truth: families of problems and benchmark environments."""
