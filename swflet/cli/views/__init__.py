"""How runs and histories are printed, for people and as JSON."""
