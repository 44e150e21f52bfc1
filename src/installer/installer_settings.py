"""Prints the settings that pip would use with this interpreter, as one line of JSON.

The places are those of pip's manual, under "Configuration". pip itself is not asked, because the
interpreter may have none.
"""

import sys

# With -c the current folder comes first, and its files would shadow the standard library.
sys.path = [entry for entry in sys.path if entry]

import configparser
import json
import os
from pathlib import Path
from typing import Dict, List


def config_files() -> List[str]:
    named = os.environ.get("PIP_CONFIG_FILE", "")
    if named == os.devnull:
        return []
    home = os.path.expanduser("~")
    if os.name == "nt":
        name = "pip.ini"
        shared = [os.path.join(os.environ.get("PROGRAMDATA", ""), "pip")]
        own = [os.path.join(home, "pip"), os.path.join(os.environ.get("APPDATA", home), "pip")]
    else:
        name = "pip.conf"
        folders = os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg"
        shared = [os.path.join(folder, "pip") for folder in folders.split(os.pathsep)] + ["/etc"]
        config_home = os.environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config")
        own = [os.path.join(home, ".pip"), os.path.join(config_home, "pip")]
    if os.path.exists(named):
        own = []
    return [os.path.join(folder, name) for folder in [*shared, *own, sys.prefix]] + [named]


def setting_name(key: str) -> str:
    return key.lower().replace("_", "-").lstrip("-")


def from_anywhere(name: str, text: str) -> str:
    """oldflame runs pip and uv in a folder of their own, where a relative path leads nowhere."""
    if name in ("cert", "client-cert") and text:
        return os.path.abspath(os.path.expanduser(text))
    if name not in ("index-url", "extra-index-url", "find-links"):
        return text
    places = [Path(os.path.abspath(os.path.expanduser(place))) for place in text.split()]
    pairs = zip(places, text.split())
    return " ".join(path.as_uri() if os.path.exists(path) else given for path, given in pairs)


def main() -> None:
    sections: Dict[str, Dict[str, str]] = {"global": {}, "download": {}, "install": {}}
    for path in filter(os.path.isfile, config_files()):
        parser = configparser.RawConfigParser()
        parser.read(path)
        for section, values in sections.items():
            if parser.has_section(section):
                values.update((setting_name(key), text) for key, text in parser.items(section))
    in_files = {key: text for values in sections.values() for key, text in values.items() if text}
    variables = [name for name in os.environ if name.startswith("PIP_")]
    in_variables = {setting_name(name[4:]): os.environ[name] for name in variables}
    for values in (in_files, in_variables):
        values.update({name: from_anywhere(name, text) for name, text in values.items()})
    answer = {"in_files": in_files, "in_variables": in_variables, "variables": variables}
    print("\n" + json.dumps(answer))


main()
