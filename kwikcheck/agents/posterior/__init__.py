"""Posterior sampling and optimism over classes of models (Osband and Van Roy 2014)."""
