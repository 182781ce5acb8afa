"""What users write workflows with: the decorators, calls, signals, queries and replay-safe primitives."""
