"""`bump`: moves pins to the newest versions that a sync can reach."""
