"""The data folder. Calls are served from moto, in memory; every change is written through to one SQLite file."""
