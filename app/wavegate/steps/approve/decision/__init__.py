"""What to do about one namespace, worked out with no I/O and no clock. `decide.decide` is the way in."""
