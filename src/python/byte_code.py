"""Keeps compiled modules for the checks and for pip, which write none into the environment.

Compiling is most of the time that importing PyTorch or pip takes. A module is found by the hash of
its source, so one that has been edited is compiled again, and all environments share the rest.
"""

import _imp
import contextlib
import hashlib
import importlib.machinery
import importlib.util
import marshal
import os
import sys
import zipimport
from typing import Any, Callable

KIND = "{}-{}".format(importlib.util.MAGIC_NUMBER.hex(), sys.flags.optimize)
FOLDER = os.path.join(os.environ.pop("OLDFLAME_BYTE_CODE"), KIND)


def code_of(source: bytes, path: str, compile_it: Callable[[], Any]) -> Any:
    kept = os.path.join(FOLDER, hashlib.sha256(source).hexdigest()[:32])
    with contextlib.suppress(OSError, EOFError, ValueError, TypeError), open(kept, "rb") as old:
        code = marshal.loads(old.read())
        _imp._fix_co_filename(code, path)  # type: ignore[attr-defined]
        return code
    code = compile_it()
    aside = "{}.{}".format(kept, os.getpid())
    with contextlib.suppress(OSError):
        os.makedirs(FOLDER, exist_ok=True)
        with open(aside, "wb") as new:
            new.write(marshal.dumps(code))
        os.replace(aside, kept)
    return code


def serve_files(loader: Any) -> None:
    usual = loader.source_to_code

    def source_to_code(self: Any, source: Any, path: Any, *more: Any, **options: Any) -> Any:
        if options or not isinstance(source, bytes):
            return usual(self, source, path, *more, **options)
        return code_of(source, path, lambda: usual(self, source, path, *more))

    loader.source_to_code = source_to_code


def serve_archives(importer: Any) -> None:
    usual = importer._compile_source

    def compile_source(path: str, source: bytes, *more: Any) -> Any:
        return code_of(source, path, lambda: usual(path, source, *more))

    importer._compile_source = compile_source


serve_files(importlib.machinery.SourceFileLoader)
if hasattr(zipimport, "_compile_source"):  # from Python 3.8
    serve_archives(zipimport)
