"""`add` and `adopt`: the two ways in which an operator comes into a repository."""
