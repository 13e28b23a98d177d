"""Clients have subscribed to server-sent events, and there is no news."""

import threading

import stage

news = threading.Condition()


def handle(connection):
    connection.recv(999)
    connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
    while True:
        with news:
            news.wait()
        connection.sendall(b"data: news\n\n")


start = stage.clients(stage.asking_once(8))
start(stage.serve(handle))
stage.await_asleep(handle, 8)
stage.ready()
