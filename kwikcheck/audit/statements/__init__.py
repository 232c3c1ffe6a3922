"""The audited statements. Every module here has a `PAPER`, and is found without being listed."""
