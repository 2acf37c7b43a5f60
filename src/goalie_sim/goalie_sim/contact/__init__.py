"""The table in MuJoCo. It judges the rest of goalie, and shares no motor or ball equation."""
