"""HTTP clients of 127.0.0.1:$PORT. It says "ready" once they have come as far as --until."""

import argparse
import http.client
import os
import signal
import sys
import threading
import time

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("count", type=int)
parser.add_argument("path")
parser.add_argument("--pause", type=float, help="seconds between an answer and the next request, if any")
parser.add_argument("--apart", type=float, default=0, help="seconds between the starts of two clients")
parser.add_argument("--patience", type=float, help="seconds after which a client leaves without its answer")
parser.add_argument("--until", choices=["asked", "answered", "stalled"], default="asked",
                    help="each has asked, there are as many answers as clients, or none has come for 2 s")
options = parser.parse_args()
asked: set[int] = set()
answers = 0
last_answer = time.monotonic()


def browse(number: int) -> None:
    global answers, last_answer
    connection = http.client.HTTPConnection("127.0.0.1", int(os.environ["PORT"]), timeout=options.patience)
    while True:
        try:
            asked.add(number)
            connection.request("GET", options.path)
            response = connection.getresponse()
            response.read()
            if response.status >= 400:
                print(f"{options.path} was answered with status {response.status}", file=sys.stderr)
                os._exit(1)
            answers += 1
            last_answer = time.monotonic()
        except (OSError, http.client.HTTPException):
            connection.close()
        if options.pause is None:
            return connection.close()
        time.sleep(options.pause)


def has_come_far_enough() -> bool:
    reached = {"asked": True, "answered": answers >= options.count,
               "stalled": time.monotonic() - last_answer > 2}
    return len(asked) == options.count and reached[options.until]


for number in range(options.count):
    threading.Thread(target=browse, args=(number,), daemon=True).start()
    time.sleep(options.apart)
while not has_come_far_enough():
    time.sleep(0.05)
print("ready")
signal.pause()
