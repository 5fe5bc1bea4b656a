"""Flags, variables and the config file, resolved in one place into the plan of a run."""
