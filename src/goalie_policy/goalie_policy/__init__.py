"""Networks, Q-learning, export, and playing a policy. Playing needs no torch."""
