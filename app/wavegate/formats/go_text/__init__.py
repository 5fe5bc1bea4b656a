"""Text as Go writes it, because specs search that text."""
