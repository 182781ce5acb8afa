"""The stack's CloudFormation template."""
