"""Settings, errors, result types, the task protocol and the jit helper."""
