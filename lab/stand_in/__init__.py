"""A stand-in for OLM. It writes what OLM writes, in OLM's order, but starts no operator."""
