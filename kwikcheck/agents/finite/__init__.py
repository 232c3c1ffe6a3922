"""Agents for finite MDPs."""
