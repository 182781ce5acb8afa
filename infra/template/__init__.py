"""The stack's CloudFormation template.

Chalice writes a SAM template for app.py, with each function's handler, runtime and trigger. `stack.additions` returns
everything else, and Chalice merges the two.

To add a resource, put it in the `resources()` of the module for its kind:

    storage.py     the table, the queues and the signing secret
    functions.py   the Lambda functions, with their logs, triggers and environment variables
    http_api.py    the API Gateway endpoint
    alarms.py      the alarms and their topic

A resource of another kind gets a module of its own, which `stack.additions` must list. Then, as needed, grant access to
it in policies.py, pass its name in `functions.environment`, give it a setting in parameters.py, and export it in
`stack._OUTPUTS` for the commands to read.
"""
