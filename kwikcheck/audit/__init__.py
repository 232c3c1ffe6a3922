"""The papers' statements, each with its check."""

from kwikcheck.audit.api import run

__all__ = ["run"]
