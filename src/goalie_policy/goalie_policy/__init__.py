"""The policy file, playing it, and scripted keepers. It needs no torch and no simulator."""
