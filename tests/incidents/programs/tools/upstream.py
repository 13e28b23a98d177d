"""An HTTP server that prints its port. It answers /SECONDS that late, ignores /never, and cuts off /drop."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        if self.path == "/never":
            threading.Event().wait()
        elif self.path == "/drop":
            time.sleep(0.1)
            self.close_connection = True
        else:
            time.sleep(float(self.path[1:]))
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")


class Server(ThreadingHTTPServer):
    request_queue_size = 512


server = Server(("127.0.0.1", 0), Handler)
print(server.server_port)
server.serve_forever()
