"""An S3 server (moto's) and a web server, both on loopback, that can be made to fail."""

import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

KEY_ID, SECRET_KEY = "AKIAFAKEFAKEFAKEFAKE", "fake-secret-key"


class _Running:
    """Runs `self.server` on a thread for the length of a `with` block."""

    def __enter__(self):
        self.origin = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.server.shutdown()
        self.server.server_close()


class Application(_Running):
    """Serves a function from one of Werkzeug's requests to its response."""

    def __init__(self, answer):
        from werkzeug import Request
        from werkzeug.serving import make_server

        self.server = make_server("127.0.0.1", 0, Request.application(answer), threaded=True)


class S3(Application):
    """`interfere` sees each request first, and may give a response in moto's place."""

    def __init__(self):
        from moto.moto_server.werkzeug_app import create_backend_app
        from moto.s3.models import s3_backends

        super().__init__(self._answer)
        self._moto, self._backend = create_backend_app("s3"), s3_backends["123456789012"]["aws"]

    def start_anew(self, bucket):
        self.bucket, self.url = bucket, f"s3://{bucket}"
        self.requests, self.interfere = [], lambda request: None
        self._backend.create_bucket(bucket, "us-east-1")

    def put(self, key, content, public=False):
        from moto.s3.models import get_canned_acl

        data = content.encode() if isinstance(content, str) else content
        stored = self._backend.put_object(self.bucket, key, data)
        stored.set_acl(get_canned_acl("public-read" if public else "private"))
        return f"{self.url}/{key}"

    def delete(self, key):
        self._backend.delete_object(self.bucket, key)

    def files(self, folder="", hidden=False):
        """The bytes of the files in a folder, by their names within it."""
        keys = self._backend.get_bucket(self.bucket).keys
        return {
            key.removeprefix(folder): keys[key].value
            for key in sorted(keys)
            if key.startswith(folder) and (hidden or "/." not in f"/{key}")
        }

    def count(self, method, ending):
        """How many requests there have been with a method, for a key with that ending."""
        return sum(r.method == method and r.path.endswith(ending) for r in self.requests)

    def _answer(self, request):
        self.requests.append(request)
        return self.interfere(request) or self._moto


def s3_error(request, status, code, message=""):
    from werkzeug import Response

    request.get_data()
    body = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"
    return Response(body, status, content_type="application/xml")


class Web(_Running):
    """Serves `files`, by path or by path and query.

    Each request takes the next of the `faults`: None, a status, "cut", or a function to call first.
    """

    def __init__(self):
        self.files, self.faults, self.requests = {}, [], []
        self.sends_ranges = self.sends_versions = True
        self.framing = "length"  # Or "chunks", or "none".
        self.content_type = "application/octet-stream"
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.web = self
        self.server.handle_error = lambda *args: None  # A client may hang up at any time.

    def put(self, name, content):
        self.files[f"/{name}"] = content.encode() if isinstance(content, str) else content
        return f"{self.origin}/{name}"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *args):
        pass

    def do_GET(self):
        web = self.server.web
        web.requests.append((self.path, dict(self.headers)))
        fault = web.faults.pop(0) if web.faults else None
        if callable(fault):
            fault()
        data = web.files.get(self.path, web.files.get(urlsplit(self.path).path))
        if data is None or isinstance(fault, int):
            self.send_error(fault or 404, f"No {self.path}")
            return
        start = 0
        if web.sends_ranges and "Range" in self.headers:
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        self.send_response(206 if start else 200)
        self.send_header("Connection", "close")
        self.send_header("Content-Type", web.content_type)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
        if web.sends_versions:
            self.send_header("ETag", f'"{zlib.crc32(data)}"')
        body = data[start:]
        if web.framing == "length":
            self.send_header("Content-Length", len(body))
        elif web.framing == "chunks":
            self.send_header("Transfer-Encoding", "chunked")
            body = b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)
