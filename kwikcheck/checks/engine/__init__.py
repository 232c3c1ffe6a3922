"""The engine under every check: search, confirmation, shrinking, the verdict rule, and replay."""
