"""`wavegate migrate`: from copies of the bash approver to wavegate."""
