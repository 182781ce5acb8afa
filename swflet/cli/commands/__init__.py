"""The commands: one module for each command or group. `swflet.cli` adds them to `swflet`."""
