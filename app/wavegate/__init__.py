"""Holds an Argo CD sync wave until the cluster is fit for the next one."""

__version__ = "0.2.0"
