"""What the tests and the benchmarks both use: simulated hardware, tables, and running commands."""
