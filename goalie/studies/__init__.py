"""The paper's experiment, the lecture's, sweeps, and matches played in one process."""
