"""What each of the stack's commands does."""
