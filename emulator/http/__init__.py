"""The emulator's HTTP side: which requests it admits, and where each goes."""
