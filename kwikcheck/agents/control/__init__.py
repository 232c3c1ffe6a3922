"""Agents for continuous states and discrete actions."""
