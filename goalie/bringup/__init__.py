"""Bringing up new hardware."""
