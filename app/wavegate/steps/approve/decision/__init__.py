"""What to do about one namespace, worked out with no I/O and no clock.

`decide.decide` is the way in. It takes a snapshot and the run's memory through these, in order:

    scope        which Subscriptions count, and whether they show git's pins yet
    classify     the one state of each, of those in `states`. It asks acceptance whether a plan may be approved,
                 readiness whether an operator runs, and frozen and diagnosis why OLM offers nothing
    steering     the namespace's next move, of those in `moves`. An approval is one
    words        what to say of each state, with the commands in `remedies`
"""
