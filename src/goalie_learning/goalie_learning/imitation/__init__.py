"""Learning from an expert: behaviour cloning, DAgger, SMILe and SEARN."""
