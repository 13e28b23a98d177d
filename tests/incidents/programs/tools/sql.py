"""Runs statements on the case's PostgreSQL, says "ready", and stays in any transaction that they began."""

import signal
import sys

import psycopg2

connection = psycopg2.connect("")
connection.autocommit = True
connection.cursor().execute(sys.argv[1])
print("ready")
signal.pause()
