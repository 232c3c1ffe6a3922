"""The papers' statements, each with its check."""
