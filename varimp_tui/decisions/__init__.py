"""From a run to a decision: the best settings, the next experiments, a check on new rows, and one input's effect."""
