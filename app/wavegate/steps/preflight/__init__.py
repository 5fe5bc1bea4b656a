"""Runs troubleshoot.sh Preflight specs. A check that cannot run fails."""
