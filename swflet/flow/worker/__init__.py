"""Takes tasks from SWF, runs them and reports the outcomes: as a process that polls, or as a Lambda function."""
