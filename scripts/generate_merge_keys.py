"""Writes core/build/kustomize/merge_keys.json from the OpenAPI data inside a kustomize binary.

    python scripts/generate_merge_keys.py [--check] [KUSTOMIZE]

kustomize merges by the Kubernetes schema that is compiled into it, not by a cluster's, and has
no command that prints it. It is stored in the binary as a gzipped OpenAPI v2 protocol buffer.
"""

from __future__ import annotations

import argparse
import json
import re
import shutil
import sys
import zlib
from collections import defaultdict
from pathlib import Path
from typing import Any

import yaml

from core.build.kustomize.schema import DATA_FILE, FORMAT_VERSION, condense

Message = dict[int, list[bytes]]
_SWAGGER_2 = b"\n\x032.0"


def embedded_document(binary: bytes) -> bytes:
    for found in re.finditer(b"\x1f\x8b\x08", binary):
        try:
            data = zlib.decompressobj(31).decompress(memoryview(binary)[found.start() :])
        except zlib.error:
            continue
        if data.startswith(_SWAGGER_2):
            return data
    sys.exit("this binary holds no OpenAPI document")


def decode(data: bytes) -> Message:
    """The length-delimited fields of a protocol buffer, by number."""
    fields: Message = defaultdict(list)
    position = 0

    def varint() -> int:
        nonlocal position
        value = shift = 0
        while True:
            byte = data[position]
            position += 1
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value

    while position < len(data):
        number, wire_type = divmod(varint(), 8)
        size = varint() if wire_type in (0, 2) else {1: 8, 5: 4}[wire_type]
        if wire_type == 2:
            fields[number].append(data[position : position + size])
        position += size if wire_type else 0
    return fields


# The field numbers below are those of gnostic's OpenAPIv2.proto.
def named(entries: list[bytes]) -> dict[str, Message]:
    return {entry[1][0].decode(): decode(entry[2][0]) for entry in map(decode, entries)}


def extensions(entries: list[bytes]) -> dict[str, Any]:
    return {name: yaml.safe_load(value[2][0]) for name, value in named(entries).items()}


def schema(message: Message) -> dict[str, Any]:
    result = extensions(message[31])
    if message[1]:
        result["$ref"] = message[1][0].decode()
    for name, number in (("additionalProperties", 21), ("items", 23)):
        if message[number] and (inner := decode(message[number][0])[1]):
            result[name] = schema(decode(inner[0]))
    if message[25]:
        properties = named(decode(message[25][0])[1])
        result["properties"] = {name: schema(item) for name, item in properties.items()}
    return result


def generate(kustomize: Path) -> str:
    document = decode(embedded_document(kustomize.read_bytes()))
    paths = named(decode(document[8][0])[2])
    definitions = named(decode(document[9][0])[1])
    swagger = {
        "definitions": {name: schema(item) for name, item in definitions.items()},
        "paths": {
            path: {"get": extensions(decode(item[2][0])[13])}
            for path, item in paths.items()
            if item[2]
        },
    }
    header = {
        "version": FORMAT_VERSION,
        "source": "Kubernetes OpenAPI data (Apache-2.0), through scripts/generate_merge_keys.py",
        "kubernetes": decode(document[2][0])[2][0].decode(),
    }
    parts = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in header.items()]
    for key, table in condense(swagger).items():
        rows = (f" {json.dumps(name)}: {json.dumps(table[name])}" for name in sorted(table))
        parts.append(f'"{key}": {{\n' + ",\n".join(rows) + "\n}")
    return "{\n" + ",\n".join(parts) + "\n}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kustomize", nargs="?", default=shutil.which("kustomize"))
    parser.add_argument("--check", action="store_true", help="fail if the file is out of date")
    arguments = parser.parse_args()
    if arguments.kustomize is None:
        parser.error("kustomize is not on PATH")
    text = generate(Path(arguments.kustomize))
    if not arguments.check:
        DATA_FILE.write_text(text)
    elif text != DATA_FILE.read_text():
        sys.exit(f"{DATA_FILE.name} is out of date")


if __name__ == "__main__":
    main()
