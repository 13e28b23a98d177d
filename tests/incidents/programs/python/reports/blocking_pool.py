"""A crawler streams responses from a blocking pool of urllib3, and never gives a connection back."""

import os

import urllib3

pool = urllib3.PoolManager(maxsize=2, block=True)


def fetch_status(url):
    return pool.request("GET", url, preload_content=False).status


print("ready")
for _ in range(9):
    fetch_status(f"http://127.0.0.1:{os.environ['UPSTREAM_PORT']}/0.01")
