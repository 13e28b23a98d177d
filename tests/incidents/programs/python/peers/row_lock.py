"""Handlers update a row that another connection has locked."""

import psycopg2

import stage


def handle(connection):
    connection.recv(999)
    with psycopg2.connect("") as database:
        database.cursor().execute("UPDATE stock SET count = 2 WHERE id = 1")
    connection.sendall(stage.ANSWER)


start = stage.clients(stage.asking_once(3))
start(stage.serve(handle))
stage.await_asleep(handle, 3)
stage.ready()
