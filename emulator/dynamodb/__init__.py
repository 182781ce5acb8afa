"""The emulator's DynamoDB table."""
