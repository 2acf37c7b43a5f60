"""Learning while it plays: refit, train, test, and hand over."""
