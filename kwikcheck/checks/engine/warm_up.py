"""Importing this makes Hypothesis do its one-off work. It is preloaded, so that the workers share that."""

from hypothesis import strategies as st

from kwikcheck.checks.engine.drawing import examples_of

# Among these draws, one makes Hypothesis read every local module for its constants.
examples_of(st.tuples(*[st.integers(0, 99)] * 40), 5)
