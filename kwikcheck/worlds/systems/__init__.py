"""Classes of MDPs with a prior, in which every value can be computed exactly."""
