"""Brings Subscriptions to their pins.

Read it in this order:

    namespaces   waits for every namespace of the run together, each behind a gate
    gate         takes one namespace through its phases, using the three below
    observer     reads the namespace into a snapshot (with lookups and parsing)
    decision/    answers, with no I/O: done, wait, approve, steer or refuse
    writer       makes the one write that the answer asks for

inspection/ looks inside a plan before its approval. progress tells the log, and messenger tells Argo CD.
"""
