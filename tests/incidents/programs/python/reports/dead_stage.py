"""A pipeline of three threads. The middle one raises at the tile that the argument numbers."""

import itertools
import queue
import sys
import time

import stage

tiles, drawn = queue.Queue(8), queue.Queue(8)


def list_tiles():
    for tile in itertools.count(1):
        tiles.put(tile)
        time.sleep(0.1)


def draw():
    while True:
        if (tile := tiles.get()) == int(sys.argv[1]):
            raise ValueError("a tile is out of range")
        time.sleep(0.02)
        drawn.put(tile)


def store_all():
    while True:
        drawn.get()


stage.thread(list_tiles)
stage.thread(draw)
print("ready")
store_all()
