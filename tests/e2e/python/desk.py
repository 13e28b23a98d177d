"""A server with a thread for each client. No request is answered until a line of input opens the desk.

With the argument "audit", a job that no client has asked for waits for that too.
"""

import socket
import sys
import threading

opened = threading.Event()


def answer(client, number):
    client.recv(100)
    sys.stdout.write(f"request {number}\n")
    opened.wait()  # answer
    client.sendall(b"done\n")
    client.close()


def accept(listener):
    number = 0
    while True:
        client, _ = listener.accept()
        number += 1
        threading.Thread(target=answer, args=(client, number), daemon=True).start()


def await_opening():
    opened.wait()  # audit


def audit():
    print("auditing")
    await_opening()
    print("audited")


def main():
    sys.stdout.reconfigure(line_buffering=True)
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1])
    threading.Thread(target=accept, args=(listener,), daemon=True).start()
    if "audit" in sys.argv:
        threading.Thread(target=audit, daemon=True).start()
    print("ready")
    for _ in sys.stdin:
        opened.set()


main()
