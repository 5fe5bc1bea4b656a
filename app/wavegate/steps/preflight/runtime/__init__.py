"""What analyzers and collectors run on: the cluster, threads, temporary objects. It knows none of them by name."""
