"""Where providers are released: a folder, GitHub or GitLab."""
