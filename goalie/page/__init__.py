"""The live page: its server, and what it shows in play and in calibration."""
