"""`providers`: what `clusterctl init` does, made safe to run on every sync."""
