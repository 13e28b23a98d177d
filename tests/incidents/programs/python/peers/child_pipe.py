"""It waits for a child to end before it reads the output that fills the child's pipe."""

import subprocess

import stage


def export():
    child = subprocess.Popen(["seq", "1000000"], stdout=subprocess.PIPE)
    child.wait()
    return child.stdout.read()


stage.thread(export)
stage.await_asleep(export)
stage.ready()
