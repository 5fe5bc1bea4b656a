"""Container images: the one registry client, its logins, and the files in an image."""
