"""Catalogs, the operators that they serve, and what a sync would do with both."""
