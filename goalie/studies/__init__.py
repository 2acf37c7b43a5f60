"""The paper's experiment, the lecture's, and matches played in one process."""
