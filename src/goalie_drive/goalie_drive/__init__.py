"""Actions to wheels: line holding, safety, motor back ends and motor calibration."""
