"""Every command that writes, run through a proxy that fails each of its requests in turn."""
