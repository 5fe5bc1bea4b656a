"""What every layer shares: results, errors, time, logs, text and YAML."""
