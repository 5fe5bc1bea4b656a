"""Other people's languages: YAML, Go templates, envsubst, and text as Go writes it, because specs search that text."""
