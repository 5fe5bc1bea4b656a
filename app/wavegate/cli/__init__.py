"""Runs the plan that `config` resolves, and turns its results into output and an exit code."""
