"""`wavegate lint`: the mistakes in a GitOps repository that would stop or mislead a hook."""
