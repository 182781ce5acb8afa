"""The emulator, which plays the parts of AWS that surround `app.py`, in one process.

`server` starts it. `http` takes the requests, and `runtime` runs the service's functions, stream, queues and clock.
Below them, `dynamodb` is the table, `persistence` the data folder, `iam` the policy evaluator and `chaos` the injected
faults.
"""
