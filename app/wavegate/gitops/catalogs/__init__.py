"""File-based catalogs: reading them, and `route`."""
