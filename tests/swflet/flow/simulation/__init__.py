"""Runs generated workflow programs under faults, and checks their effects. `world` is the way in."""
