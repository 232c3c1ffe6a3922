"""The catalogue's entries. Every module here has a tuple `ENTRIES`, and is found without being listed."""
