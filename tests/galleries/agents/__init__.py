"""Agents whose verdicts are known, written without kwikcheck. Each declares its whole claim.

Most broken ones also have a `case`: a world and settings in which oracle.py shows them failing. For the
others, test_gallery.py has a calculation each.
"""

from tests.galleries.agents import bandits, discounted, episodic, subtle, varied

_MODULES = (discounted, episodic, bandits, subtle, varied)
BROKEN = [agent for module in _MODULES for agent in module.BROKEN]
CORRECT = [agent for module in _MODULES for agent in module.CORRECT]
