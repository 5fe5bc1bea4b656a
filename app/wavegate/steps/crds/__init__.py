"""Installing CRDs: checked against the live ones, rehearsed, applied, and waited for."""
