"""Options that several commands share, and the code that turns them into a client, a filter or a payload."""
