"""Installing CRDs: checked against the live ones, tried in a dry run, applied, and waited for."""
