"""A GitOps repository as Argo CD would deploy it: its roots, their objects and their hooks."""
