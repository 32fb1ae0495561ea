"""Files in a format that is no longer written."""

import json
import struct
import zlib


def as_unchecked_format_1(data):
    """The same model as format 1 held one of over 32 MiB, which is with no checksum."""
    body = 20 + int.from_bytes(data[12:16], "little")
    header = json.loads(data[20:body]) | {"checksum": None}
    arrays = data[body : body + header["bytes"]]
    text = json.dumps(header).encode()
    text += b" " * (-(20 + len(text)) % 64)
    return data[:8] + struct.pack("<III", 1, len(text), zlib.crc32(text)) + text + arrays
