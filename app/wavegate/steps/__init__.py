"""The things a run can do. No step imports another."""
