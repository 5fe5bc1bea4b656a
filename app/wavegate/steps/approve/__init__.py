"""Brings Subscriptions to their pins. `decision` decides; the rest reads the cluster and carries it out."""
