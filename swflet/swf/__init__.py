"""The SWF API as a client reads it: its shapes, events, faults and pages. Nothing here does I/O."""
