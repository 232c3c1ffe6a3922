"""Learners that answer within `spec.eps` or abstain. Theorem numbers are those of Li's 2009 thesis."""
