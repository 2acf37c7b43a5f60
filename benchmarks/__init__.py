"""The measurements behind docs/results.md. Run each as `python -m benchmarks.NAME`."""
