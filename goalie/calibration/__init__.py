"""Measuring a table: the steps, the person who helps, and the rigs that they run on."""
