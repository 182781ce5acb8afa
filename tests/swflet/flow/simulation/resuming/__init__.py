"""Simulates runs that fail at random points and are resumed, by an operator who names steps as the docs say."""
