"""Offline commands for a GitOps repository."""
