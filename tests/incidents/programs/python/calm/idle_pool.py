"""Of a pool's idle connections, half have unread session tickets, and the peer has closed the others."""

import select
import socket

import stage

server, client = stage.tls_contexts()


def keep(connection):
    server.wrap_socket(connection, server_side=True).recv(999)


keeper, closer = stage.serve_outside(keep), stage.serve_outside(socket.socket.close)
pool = [client.wrap_socket(socket.create_connection(keeper)) for _ in range(4)]
pool += [socket.create_connection(closer) for _ in range(4)]
for pooled in pool:
    select.select([pooled], [], [])
stage.ready()
