"""A GitOps repository, read offline and without kustomize, for lint and migrate."""
