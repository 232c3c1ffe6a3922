"""Learners that fit a map or a model to all their data now and then. Nothing is promised of them."""
