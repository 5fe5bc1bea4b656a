"""`pending`: the upgrades on offer. It writes nothing."""
