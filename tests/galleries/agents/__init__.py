"""Agents whose verdicts are known, written without kwikcheck. Each declares its whole claim.

A broken one also has a `case`: a world and settings in which oracle.py shows it failing.
"""

from tests.galleries.agents import bandits, discounted, episodic

_MODULES = (discounted, episodic, bandits)
BROKEN = [agent for module in _MODULES for agent in module.BROKEN]
CORRECT = [agent for module in _MODULES for agent in module.CORRECT]
