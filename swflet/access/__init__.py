"""Who the caller is: AWS credentials, the keys that a deployment issues for them, profiles and IAM policies."""
