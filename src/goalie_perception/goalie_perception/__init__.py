"""Camera images to observations and positions, the referee, and camera calibration."""
