"""Pure rules that several steps share."""
