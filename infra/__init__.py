"""Deploys swflet to an AWS account, and looks after it there.

Each part imports only from the lines below its own:

    command_line.py          the options and help of `swflet deploy` and the other stack commands
    commands/, worker/       what those commands do; worker/ is `swflet deploy-worker`
    account/, packaging/     calls to AWS; building the template file and the zip
    template/                the stack's resources. A new one goes here, and template/__init__.py says in which file
    errors.py, terminal.py   failing, and talking to the user

`swflet` runs this package in a process of its own (see ../launch.py). It imports `swflet`, never the reverse.
"""
