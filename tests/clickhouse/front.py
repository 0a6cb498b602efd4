"""ClickHouse's HTTP interface, as far as argos uses it, on loopback in front of the real engine in chdb.

Usage: front.py FOLDER COMMAND...   The command finds the address in ARGOS_TEST_CLICKHOUSE.
"""

import gzip
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from chdb.session import Session

engine = Session(sys.argv[1])
one_at_a_time = threading.Lock()


def run(arguments: dict[str, str], body: str) -> bytes:
    sql = arguments.pop("query", "") + "\n" + body
    output_format = arguments.pop("default_format", "TabSeparated")
    arguments.pop("wait_end_of_query", None)
    bound = {name.removeprefix("param_"): arguments.pop(name) for name in list(arguments) if name.startswith("param_")}
    with one_at_a_time:
        try:
            for name, value in arguments.items():
                engine.query(f"SET {name} = '{value}'")
            return bytes(engine.query(sql, output_format, params=bound).bytes())
        finally:
            for name in arguments:
                engine.query(f"SET {name} = DEFAULT")


def status_of(message: str) -> int:
    return 404 if "(UNKNOWN_" in message else 400 if "(CANNOT_PARSE_" in message else 500


class Front(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Content-Encoding"] == "gzip":
            body = gzip.decompress(body)
        arguments = dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True))
        try:
            status, answer = 200, run(arguments, body.decode())
        except Exception as error:
            status, answer = status_of(str(error)), str(error).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, format: str, *args: object) -> None:
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Front)
threading.Thread(target=server.serve_forever, daemon=True).start()
address = f"http://127.0.0.1:{server.server_port}/"
code = subprocess.call(sys.argv[2:], env={**os.environ, "ARGOS_TEST_CLICKHOUSE": address})
engine.close()
sys.exit(code)
