"""What the Python programs share: threads, sockets, other processes, and saying when they are ready."""

import ctypes
import os
import signal
import socket
import ssl
import subprocess
import sys
import threading
import time
import traceback

REQUEST = b"GET /order HTTP/1.1\r\nHost: shop\r\n\r\n"
ANSWER = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
PR_SET_PDEATHSIG = 1
# An outsider has no parent to end with. It ends with its process group, or else after this long.
OUTSIDER_SECONDS = 900


def thread(work, *arguments):
    started = threading.Thread(target=work, args=arguments, daemon=True)
    started.start()
    return started


def run_and_stay(work, *arguments):
    try:
        kept = work(*arguments)  # noqa: F841, since its sockets must stay open
        signal.pause()
    except BaseException:
        traceback.print_exc()
        os.killpg(0, signal.SIGKILL)


def child(work, *arguments):
    if os.fork() == 0:
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        run_and_stay(work, *arguments)


def outsider(work, *arguments):
    """Runs work in a process that is no descendant, and so no part of the service. Returns its pid."""
    read_end, write_end = os.pipe()
    if (parent := os.fork()) == 0:
        if pid := os.fork():
            os.write(write_end, b"%d" % pid)
            os._exit(0)
        signal.alarm(OUTSIDER_SECONDS)
        run_and_stay(work, *arguments)
    os.waitpid(parent, 0)
    os.close(write_end)
    with open(read_end, "rb", buffering=0) as pipe:
        return int(pipe.read(16))


def listen(backlog=64):
    return socket.create_server(("127.0.0.1", 0), backlog=backlog)


def accept_all(listener, handle):
    while True:
        thread(handle, listener.accept()[0])


def serve(handle):
    """Starts a thread for each connection, and returns the address."""
    listener = listen()
    thread(accept_all, listener, handle)
    return listener.getsockname()


def serve_outside(handle):
    with listen() as listener:
        outsider(accept_all, listener, handle)
        return listener.getsockname()


def clients(script):
    """Forks the clients' process. Call it before there are threads or listeners, which a fork would copy.

    The script is a generator. The result starts it, given an address, and returns when it has yielded.
    """
    ours, theirs = socket.socketpair()

    def follow_script():
        for _ in script(("127.0.0.1", int(theirs.recv(8)))):
            theirs.sendall(b".")

    def start(address):
        with ours:
            ours.sendall(b"%d" % address[1])
            ours.recv(1)

    outsider(follow_script)
    theirs.close()
    return start


def ask(address, count, wrap=lambda connection: connection):
    connections = []
    for _ in range(count):
        connections.append(wrap(socket.create_connection(address)))
        connections[-1].sendall(REQUEST)
        time.sleep(0.05)
    return connections


def asking_once(count, wrap=lambda connection: connection):
    def script(address):
        yield ask(address, count, wrap)
        signal.pause()

    return script


def asking_again(count, pause=0):
    """They yield once each has had an answer."""
    def script(address):
        connections = ask(address, count)
        for turn in range(sys.maxsize):
            for connection in connections:
                connection.recv(999)
                time.sleep(pause)
                connection.sendall(REQUEST)
            if turn == 0:
                yield

    return script


def tls_contexts():
    """A server's and a client's, with a certificate that is made for this run."""
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=shop",
                    "-keyout", "key.pem", "-out", "certificate.pem"], stderr=subprocess.DEVNULL, check=True)
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain("certificate.pem", "key.pem")
    client = ssl.create_default_context(cafile="certificate.pem")
    client.check_hostname = False
    return server, client


def await_true(condition):
    while not condition():
        time.sleep(0.02)


def sleepers_in(function):
    """The threads that are asleep in the kernel below this function, each with its instruction."""
    found = set()
    for ident, innermost in sys._current_frames().items():
        if any(frame.f_code is function.__code__ for frame, _ in traceback.walk_stack(innermost)):
            tid = next(one.native_id for one in threading.enumerate() if one.ident == ident)
            with open(f"/proc/self/task/{tid}/stat") as stat:
                if stat.read().rpartition(")")[2].split()[0] == "S":
                    found.add((tid, innermost.f_code, innermost.f_lasti))
    return found


def await_asleep(function, count=1):
    """One look would not do, since a thread also sleeps while it waits for the GIL."""
    before = set()
    while len(before & (now := sleepers_in(function))) < count:
        before = now
        time.sleep(0.1)


def ready(jobs=()):
    """Says so, and never returns. A batch program names its jobs, and waits for them."""
    print("ready")
    for job in jobs:
        job.join()
    signal.pause()
