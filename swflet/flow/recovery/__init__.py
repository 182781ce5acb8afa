"""Plans a resume or a rewind, which the server then carries out.

`calls` reads a history as calls with their attempts. `planning` chooses one run's cut and what becomes of each call.
`rewinding` does that for a run and its children, and asks the server. `preview` is what callers are shown.
"""
