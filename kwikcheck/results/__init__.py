"""Verdicts, witnesses and traces as plain data, and their file format."""
