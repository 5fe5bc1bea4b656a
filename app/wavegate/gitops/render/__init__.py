"""`render`: prints a hook and exactly the RBAC that it needs."""
