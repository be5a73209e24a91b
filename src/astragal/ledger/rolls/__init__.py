"""Rolls that are in the log: finding them, reading them, and putting them in words."""
