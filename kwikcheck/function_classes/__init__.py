"""Classes of rewards and of transitions, each with a prior. Worlds draw from them; agents learn in them."""
