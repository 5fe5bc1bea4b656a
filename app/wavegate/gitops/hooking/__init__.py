"""Gives Subscriptions their hooks: the `hook` command, and what `migrate`, `add` and `adopt` share with it."""
