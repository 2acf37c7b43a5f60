"""The simulator: the paper's task, physical tables and their cameras."""
