"""What ngramdb needs of a server, and how a request that fails is tried again and reported."""

import errno
import logging
import os
import re
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import NamedTuple, Protocol, TypeVar

from ngramdb.errors import NgramdbError, OptionError, RemoteError
from ngramdb.runtime.calls import TICK_SECONDS, check

T = TypeVar("T")

_RETRIES = 5
_FIRST_PAUSE_SECONDS = 0.25  # Each is twice as long as the one before.
_LONGEST_PAUSE_SECONDS = 30
_PASSING_STATUSES = (408, 429)  # Of those below 500, only these may go away by themselves.
# The libraries' names for credentials that are missing, incomplete or out of date.
_CREDENTIAL_ERRORS = re.compile(r"Credential|ProfileNotFound|Token|SSO|RefreshError|GatedRepo")
_LIBRARIES = ("aiobotocore", "botocore", "gcsfs", "google", "huggingface_hub", "s3fs", "urllib3")

_is_requesting = ContextVar("is_requesting", default=False)


class Facts(NamedTuple):
    """What a server says of a file."""

    size: int
    version: str  # It changes whenever the file does.


class Download(Protocol):
    """One version of a file, open for reading."""

    def read(self, start: int, size: int) -> bytes:
        """From one to `size` bytes at `start`. After an error, it may be called again."""

    def close(self) -> None:
        """Let go of any connection."""


class Fault(Exception):
    """A failure in ngramdb's own words, which are safe to show. Another try cannot mend it."""


class Changed(Fault):
    """The file is no longer the version that was being read."""

    def __init__(self) -> None:
        super().__init__("it changed while it was being read. Run the command again")


def with_retries(doing: str, url: str, request: Callable[[], T], advice: str = "") -> T:
    """The result of a `request`, which is repeated while its failure may pass.

    An error says "cannot `doing` `url`", with the `advice` if access was denied. A library's own
    message may hold a signed URL or a key, so it is neither quoted nor kept as the cause.
    """
    tries, most = 0, 1 + _retries()
    while True:
        check()
        tries += 1
        token = _is_requesting.set(True)
        try:
            return request()
        except (NgramdbError, MemoryError):
            raise
        except Exception as error:
            reason = _lasting_reason(error, advice)
            if reason is None and tries >= most:
                times = "once" if tries == 1 else f"{tries} times"
                reason = f"the transfer failed {times} ({_label(error)})"
        finally:
            _is_requesting.reset(token)
        if reason:
            raise RemoteError(f"cannot {doing} '{url}': {reason}.")
        _pause(min(_FIRST_PAUSE_SECONDS * 2 ** (tries - 1), _LONGEST_PAUSE_SECONDS))


def quieten_libraries() -> None:
    """Drop what the libraries that are loaded by now log of ngramdb's requests, and of no others.

    They log signed URLs and session tokens, and tracebacks for failures that a retry mends.
    """
    for name, logger in list(logging.root.manager.loggerDict.items()):
        if name.startswith(_LIBRARIES) and isinstance(logger, logging.Logger):
            logger.addFilter(_is_of_other_code)


def _is_of_other_code(record: logging.LogRecord) -> bool:
    return not _is_requesting.get()


def is_denied(error: BaseException) -> bool:
    """Whether the `error` says that credentials are missing, or do not give the right."""
    return any(
        isinstance(each, PermissionError)
        or _status(each) in (401, 403)
        or _CREDENTIAL_ERRORS.search(type(each).__name__)
        # gcsfs gives status 403 as a plain `OSError`.
        or (type(each) is OSError and str(each).startswith("Forbidden"))
        for each in _with_causes(error)
    )


def _lasting_reason(error: Exception, advice: str) -> str | None:
    """Why it is no use to try again, or None if it may be."""
    if isinstance(error, Fault):
        return str(error)
    if isinstance(error, ImportError):
        return (
            "that needs the extra for remote files. Install ngramdb with it: "
            "pip install '.[remote]'"
        )
    if is_denied(error):
        return f"access is denied ({_label(error)}).\n{advice}"
    statuses = [status for each in _with_causes(error) if (status := _status(each))]
    if isinstance(error, FileNotFoundError) or 404 in statuses:
        return f"it is not there ({_label(error)})"
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return "the disk for temporary files is full"
    if any("CertVerification" in type(each).__name__ for each in _with_causes(error)):
        return "the server's certificate is not trusted"
    if type(error) in (ValueError, NotImplementedError) or "Validation" in type(error).__name__:
        return f"the address, or a setting of its service, is not valid ({_label(error)})"
    is_refusal = statuses and 400 <= statuses[0] < 500 and statuses[0] not in _PASSING_STATUSES
    if is_refusal and _label(error) != "RequestTimeout":  # S3 gives that the status 400.
        return f"the server refused the request ({_label(error)})"
    return None


def _label(error: BaseException) -> str:
    """A word or two for an error: S3's code, the HTTP status, or the class of its first cause."""
    chain = list(_with_causes(error))
    for each in chain:
        response = getattr(each, "response", None)
        code = response.get("Error", {}).get("Code") if isinstance(response, dict) else None
        if code and re.fullmatch(r"[A-Z][a-z][A-Za-z]+", code):
            return str(code)
        if status := _status(each):
            return f"HTTP status {status}"
    return type(chain[-1]).__name__


def _status(error: BaseException) -> int | None:
    """The HTTP status of an error. Each library keeps it in a place of its own."""
    response = getattr(error, "response", None)
    if isinstance(response, dict):
        status = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    else:
        status = getattr(response, "status_code", None) or getattr(error, "code", None)
    return status if isinstance(status, int) else None


def _with_causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _retries() -> int:
    given = os.environ.get("NGRAMDB_RETRIES") or str(_RETRIES)
    if not re.fullmatch(r"[0-9]{1,3}", given):
        raise OptionError(f"NGRAMDB_RETRIES must be a whole number from 0 to 999, not '{given}'.")
    return int(given)


def _pause(seconds: float) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        check()
        time.sleep(TICK_SECONDS)
