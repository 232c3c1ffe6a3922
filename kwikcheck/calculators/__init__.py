"""Commands that compute a figure and give no verdict: the value of a bound, and the eluder dimension."""
