"""A package index on loopback behind a slow line, for bench.py."""

import functools
import hashlib
import http.server
import re
import threading
import time
import zipfile
from pathlib import Path
from typing import Any

PIECE = 1 << 16
BURST_SECONDS = 0.05  # that a line which has been idle may make up for


class Line:
    """All connections share its bytes a second."""

    def __init__(self, bits_a_second: float) -> None:
        self.rate = bits_a_second / 8
        self.lock = threading.Lock()
        self.free_at = 0.0
        self.wheels: set[Path] = set()  # that were asked for

    def carry(self, size: int) -> None:
        with self.lock:
            self.free_at = max(self.free_at, time.monotonic() - BURST_SECONDS) + size / self.rate
            wait = self.free_at - time.monotonic()
        time.sleep(max(wait, 0))

    def seconds_for_wheels(self) -> float:
        return sum(wheel.stat().st_size for wheel in self.wheels) / self.rate


def link_to(wheel: Path) -> str:
    with wheel.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return f'<a href="/{wheel.name}#sha256={digest}" data-core-metadata="true">{wheel.name}</a>'


class Handler(http.server.BaseHTTPRequestHandler):
    def __init__(self, folder: Path, pages: dict[str, str], line: Line, *rest: Any) -> None:
        self.folder, self.pages, self.line = folder, pages, line
        super().__init__(*rest)

    def log_message(self, *_: Any) -> None:
        pass

    def start(self, size: int, kind: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(size))
        self.end_headers()

    def send_small(self, body: bytes, kind: str) -> None:
        self.start(len(body), kind)
        self.line.carry(len(body))
        self.wfile.write(body)

    def do_HEAD(self) -> None:
        self.start((self.folder / Path(self.path).name).stat().st_size, "application/zip")

    def do_GET(self) -> None:
        name = Path(self.path).name
        if name in self.pages:
            self.send_small(self.pages[name].encode(), "text/html")
        elif name.endswith(".whl.metadata"):
            with zipfile.ZipFile(self.folder / name.removesuffix(".metadata")) as wheel:
                members = filter(re.compile(r"[^/]*\.dist-info/METADATA").match, wheel.namelist())
                self.send_small(wheel.read(next(members)), "text/plain")
        elif name.endswith(".whl"):
            self.line.wheels.add(self.folder / name)
            self.do_HEAD()
            with (self.folder / name).open("rb") as file:
                while piece := file.read(PIECE):
                    self.line.carry(len(piece))
                    self.wfile.write(piece)
        else:
            self.send_error(404)


def serve(folder: Path, line: Line) -> str:
    """Serves the wheels in the folder until this process ends. Returns the index's address."""
    pages: dict[str, str] = {}
    for wheel in folder.glob("*.whl"):
        package = wheel.name.split("-")[0].lower().replace("_", "-")
        pages[package] = pages.get(package, "") + link_to(wheel)
    handler = functools.partial(Handler, folder, pages, line)
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/simple"
