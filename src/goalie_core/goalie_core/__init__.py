"""What the simulator, perception, policy and drive share."""
