"""From a command's arguments to Preflight documents."""
