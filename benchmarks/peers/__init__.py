"""One module for each comparison with a peer; `benchmarks.harness` says what a module defines."""
