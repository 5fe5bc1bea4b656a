"""What every layer shares: results, errors, the deadline, retries, logs, text, and reading files and URLs."""
