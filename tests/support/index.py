"""A package index on loopback."""

import base64
import functools
import hashlib
import http.server
import json
import re
import socket
import threading
from pathlib import Path
from urllib.parse import quote

from support.packages import wheel

JSON_FORM = "application/vnd.pypi.simple.v1+json"


class IndexHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        index = self.server.index
        path = Path(self.translate_path(self.path))
        given = self.headers.get("Authorization", "Basic ").split()[-1]
        if index.login and given != base64.b64encode(index.login.encode()).decode():
            return self.send_error(401)
        if path.is_dir() and index.published and JSON_FORM in self.headers.get("Accept", ""):
            return self.send_dated_listing(path)
        if path.suffix != ".whl" or not path.is_file():
            return super().do_GET()
        asked = re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
        start = int(asked[1]) if asked else 0
        index.downloads.append((path.name, start))
        contents = path.read_bytes()
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(contents) - 1}/{len(contents)}")
        self.send_header("Content-Length", str(len(contents) - start))
        self.end_headers()
        end = len(contents) // 2 if index.cut_once.pop(path.name, False) else None
        self.wfile.write(contents[start:end])

    def send_dated_listing(self, folder):
        """PEP 691's form of a page, with the upload times of PEP 700."""
        dates = self.server.index.published
        files = [
            {
                "filename": path.name,
                "url": quote(path.name),
                "hashes": {},
                "upload-time": dates.get(path.name, "2015-01-01") + "T00:00:00Z",
            }
            for path in sorted(folder.iterdir())
        ]
        page = {"meta": {"api-version": "1.1"}, "name": folder.name, "files": files}
        body = json.dumps(page).encode()
        self.send_response(200)
        self.send_header("Content-Type", JSON_FORM)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Index:
    """Serves `folder`, whose listings are a simple index: FOLDER/simple/PACKAGE/WHEEL."""

    handler = IndexHandler

    def __init__(self, folder):
        self.folder = folder
        self.downloads = []  # each wheel that was asked for, and from which byte
        self.cut_once = {}  # wheels whose next download stops half way
        self.published = {}  # dates by file name; with none, it gives no upload times
        self.login = ""  # "user:password", if it asks for one
        folder.mkdir(exist_ok=True)
        handler = functools.partial(self.handler, directory=folder)
        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.server.index = self
        self.server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        # Bound but not listening, so that connections to it are refused.
        self.closed_port = socket.socket()
        self.closed_port.bind(("127.0.0.1", 0))
        self.dead_url = f"http://127.0.0.1:{self.closed_port.getsockname()[1]}"

    def add(self, name, version, files=None, requires=(), published=None):
        """Publishes a wheel; by default, of one empty module."""
        files = files or {f"{name.replace('-', '_')}.py": b""}
        path = wheel(self.folder / "simple" / name, name, version, files, requires)
        if published:
            self.published[path.name] = published
        return path

    def close(self):
        self.server.shutdown()
        self.server.server_close()
        self.closed_port.close()


class PyTorchHandler(IndexHandler):
    """Modelled on what s3_management/manage_v2.py in pytorch/test-infra publishes."""

    def do_HEAD(self):
        if not self.is_refused():
            super().do_HEAD()

    def do_GET(self):
        path = Path(self.translate_path(self.path))
        if not self.path.endswith("/"):
            return None if self.is_refused() else super().do_GET()
        wheels = sorted(path.parent.glob(f"{path.name}-*.whl"))
        if not wheels:
            return self.deny()
        links = ""
        for file in wheels:
            digest = hashlib.sha256(file.read_bytes()).hexdigest()
            place = quote(file.relative_to(self.directory).as_posix())
            links += (
                f'<a href="{self.server.index.links_to}/{place}#sha256={digest}" '
                f'data-core-metadata="sha256={"0" * 64}">{file.name}</a><br/>\n'
            )
        self.answer(200, f"<!DOCTYPE html>\n<html><body><h1>Links</h1>\n{links}</body></html>")

    def is_refused(self):
        if self.server.index.has_files and Path(self.translate_path(self.path)).is_file():
            return False
        self.deny()
        return True

    def deny(self):
        self.answer(403, "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>")

    def answer(self, status, text):
        self.send_response(status)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(text.encode())


class PyTorchHost(Index):
    """One of the two hosts of PyTorch's own index, which serve the same FOLDER/whl/cu118/WHEEL.

    Its pages link to `links_to` by whole addresses, with hashes. What is missing gets status 403.
    """

    handler = PyTorchHandler

    def __init__(self, folder):
        super().__init__(folder)
        self.links_to = self.url
        self.has_files = True
