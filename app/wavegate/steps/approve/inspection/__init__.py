"""Looks inside a pending plan. `inspector` reads; the rest is pure."""
