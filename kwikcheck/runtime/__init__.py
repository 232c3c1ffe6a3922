"""How code runs: workers, the guard around a user's code, loading it, files and compilation."""
