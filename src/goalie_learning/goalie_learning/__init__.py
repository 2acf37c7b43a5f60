"""Networks, Q-learning, imitation, evaluation, export and reports."""
