"""Source projects that can be built with no package, because each has its own build backend."""

import json

BACKEND = """
import os, zipfile

def make(folder, files):
    info = f"{NAME}-{VERSION}.dist-info/"
    needs = "".join(f"Requires-Dist: {need}\\n" for need in NEEDS)
    files[info + "METADATA"] = f"Metadata-Version: 2.1\\nName: {NAME}\\nVersion: {VERSION}\\n{needs}"
    files[info + "WHEEL"] = "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n"
    files[info + "RECORD"] = "".join(f"{path},,\\n" for path in [*files, info + "RECORD"])
    name = f"{NAME}-{VERSION}-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return name

def build_wheel(folder, config_settings=None, metadata_directory=None):
    code = open(NAME + ".py").read() + f"\\nSETTINGS = {config_settings!r}"
    return make(folder, {NAME + ".py": code})

def build_editable(folder, config_settings=None, metadata_directory=None):
    return make(folder, {NAME + ".pth": os.getcwd() + "\\n"})
"""


def source_project(folder, name, version="1.0", requires=(), build_requires=(), more=""):
    """Its one module has WHOSE = "mine"."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.py").write_text('WHOSE = "mine"')
    facts = f"NAME, VERSION, NEEDS = {name!r}, {version!r}, {list(requires)!r}"
    (folder / "backend.py").write_text(facts + BACKEND)
    (folder / "pyproject.toml").write_text(
        f"[build-system]\nrequires = {json.dumps(list(build_requires))}\n"
        f'build-backend = "backend"\nbackend-path = ["."]\n{more}'
    )
    return folder
