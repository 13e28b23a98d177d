"""A process and its child lock two files in opposite orders."""

import fcntl
import socket

import stage


def lock_both(first, second, partner):
    with open(first, "w") as mine, open(second, "w") as theirs:
        fcntl.flock(mine, fcntl.LOCK_EX)
        partner.sendall(b".")
        partner.recv(1)
        fcntl.flock(theirs, fcntl.LOCK_EX)


left, right = socket.socketpair()
stage.child(lock_both, "ledger", "stock", left)
stage.thread(lock_both, "stock", "ledger", right)
stage.await_asleep(lock_both)
stage.ready()
