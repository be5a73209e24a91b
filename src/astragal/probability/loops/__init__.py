"""Definitions that call themselves, and choices."""
