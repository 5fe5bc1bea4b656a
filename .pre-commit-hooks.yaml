- id: wavegate-lint
  name: wavegate lint
  description: Finds mistakes in a GitOps repository's approver hooks and Subscriptions
  language: python
  entry: wavegate lint
  # A file can only be judged with the kustomizations that include it.
  args: [.]
  pass_filenames: false
  # A commit that only deletes a file matches no pattern.
  always_run: true
