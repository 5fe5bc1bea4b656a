"""Other people's languages: YAML, Go templates, the text that Go writes, envsubst and the shapes of JSON."""
