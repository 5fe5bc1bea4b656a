"""A GitOps repository as Argo CD would deploy it, read offline and without kustomize: its objects and its hooks."""
