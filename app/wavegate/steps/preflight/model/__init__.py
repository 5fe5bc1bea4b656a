"""What preflights are made of: outcomes, collected files, nodes and pods. Nothing here sends a request."""
