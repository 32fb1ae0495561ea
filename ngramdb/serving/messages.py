"""A request and its reply, as the server's parts pass them to one another."""

import json
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

Log = Callable[[str], None]  # Takes a line for the operator. It is never given a request's text.

JSON = b"Content-Type: application/json\r\n"


class Request(NamedTuple):
    """A whole request. The names of its `headers` are in lower case."""

    method: bytes
    target: bytes  # The path and the query.
    headers: dict[bytes, bytes]
    body: bytes
    keeps_alive: bool


class Reply(NamedTuple):
    """Its `headers` are lines as they are sent. A `fault` is for the log."""

    status: int
    body: bytes
    headers: bytes = JSON
    fault: str = ""


def refusal(status: int, message: str, parameter: str | None = None, headers: bytes = b"") -> Reply:
    """An error as the explorer gives it: its message, and the parameter that it names."""
    message = message.encode(errors="backslashreplace").decode()
    body = json.dumps({"error": message, "parameter": parameter}).encode()
    return Reply(status, body, JSON + headers)


def busy(reason: str) -> Reply:
    """The refusal of a request that may be sent again, for that `reason`."""
    return refusal(503, f"{reason} Try again soon.", headers=b"Retry-After: 1\r\n")


def failure(error: Exception) -> Reply:
    """The reply after a fault of the program. The error's message may quote typed text, so only
    its kind and its place are kept."""
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    fault = f"A request failed with {type(error).__name__} at {places}."
    return refusal(500, "the server failed. Its log says where.")._replace(fault=fault)
