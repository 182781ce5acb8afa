"""The SWF API as a client sees it: its shapes, events, faults and pages, and the transport that calls it."""
