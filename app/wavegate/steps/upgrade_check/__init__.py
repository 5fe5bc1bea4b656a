"""`upgrade-check`: refuses a change of major version."""
