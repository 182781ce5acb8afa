"""What AWS would run around the service: its functions, stream, queues and clock."""
