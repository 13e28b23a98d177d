"""many_sockets.py COUNT: an idle event loop with so many sockets. Half are connections it has answered."""
import resource
import select
import socket
import sys

CLIENTS_PER_LISTENER = 10_000  # well within the ephemeral ports

resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
loop = select.epoll()
kept = []
for number in range(int(sys.argv[1]) // 2):
    if number % CLIENTS_PER_LISTENER == 0:
        listener = socket.create_server(("127.0.0.1", 0))
        loop.register(listener, select.EPOLLIN)
        kept.append(listener)
    client = socket.create_connection(listener.getsockname())
    server, _ = listener.accept()
    for sender, receiver in (client, server), (server, client):
        sender.send(b"x")
        receiver.recv(1)
        loop.register(receiver, select.EPOLLIN)
    kept += client, server
print("ready", flush=True)
while True:
    loop.poll()
