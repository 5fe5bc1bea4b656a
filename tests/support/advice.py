import shlex


def follow_advice(cluster, run):
    """Run the command with which the verdict ends."""
    for command in run.verdict[run.verdict.index("kubectl ") :].split(" && "):
        cluster.kubectl(*shlex.split(command)[1:])
