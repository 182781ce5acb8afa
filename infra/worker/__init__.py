"""`swflet deploy-worker`: a user's worker as a Lambda function with a stack of its own."""
