"""The pages of `optimize`, `check` and `why`, and the profiler."""
