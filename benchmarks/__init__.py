"""The measurements behind docs/results.md. `python -m benchmarks` runs them all."""
