"""Flags, environment and config file, turned into steps; and the results, turned into output."""
