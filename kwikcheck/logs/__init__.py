"""Records of runs, before any claim is judged on them: a user's table, or a run of posterior sampling."""
