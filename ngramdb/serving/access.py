"""Who may ask: the token, the host's name, and the sites whose pages may read the answers."""

import ipaddress
import re
import secrets
from collections.abc import Iterable
from functools import lru_cache

from ngramdb.errors import OptionError
from ngramdb.explorer.answers import FACTS
from ngramdb.serving.messages import Reply, Request, refusal

_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://([a-z0-9_.-]+|\[[0-9a-f:]+\])(:[0-9]+)?")
_USUAL_PORTS = {"http": ":80", "https": ":443"}
_ANY_ORIGIN = b"*"

PREFLIGHT = Reply(
    204,
    b"",
    b"Access-Control-Allow-Methods: GET, POST\r\n"
    b"Access-Control-Allow-Headers: Authorization, Content-Type\r\n"
    b"Access-Control-Max-Age: 7200\r\n",
)


class Access:
    """The rules of one server. Making them fails if it would be open to a network.

    Args:
        host: The address that it is to listen on.
        token: What requests must bear, or an empty string.
        origins: The sites whose pages may ask.
    """

    def __init__(self, host: str, token: str, origins: Iterable[str]) -> None:
        token = token.strip()
        if not token and not is_loopback(host):
            raise OptionError(
                f"other machines may reach the `host` '{host}', so requests need a token.\n"
                "Set NGRAMDB_TOKEN to a long random text."
            )
        if not (token.isascii() and token.isprintable()):
            raise OptionError("NGRAMDB_TOKEN must be printable ASCII, since it goes in a header.")
        self._token = token.encode()
        self._origins = {_as_browsers_send(origin) for origin in origins}

    def refuse_stranger(self, request: Request) -> Reply | None:
        """The refusal of a request that some other web page may have made, or else None."""
        # A site can point its own name at this machine, and is then the server's own origin to a
        # browser. It cannot know a token, though, so with one a proxy may pass on any name.
        if not self._token and not _names_loopback(request.headers.get(b"host", b"")):
            return refusal(403, "without NGRAMDB_TOKEN, the server answers only at localhost.")
        origin = request.headers.get(b"origin")
        if origin is not None and not self._allows(origin):
            return refusal(403, "this page's origin was not given to --allow-origin.")
        return None

    def refuse_without_token(self, request: Request) -> Reply | None:
        """The refusal of a request that lacks the token, or else None."""
        if not self._token:
            return None
        scheme, _, token = request.headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() == b"bearer" and secrets.compare_digest(token.strip(), self._token):
            return None
        message = "the token is missing or wrong. Send it as Authorization: Bearer TOKEN."
        return refusal(401, message, headers=b"WWW-Authenticate: Bearer\r\n")

    def headers_for(self, origin: bytes | None) -> bytes:
        """The header lines that let a page of that `origin` read a reply, if it may."""
        if origin is None or not self._allows(origin):
            return b""
        return (
            b"Access-Control-Allow-Origin: %b\r\n"
            b"Access-Control-Expose-Headers: %b, Retry-After\r\n"
            b"Vary: Origin\r\n"
        ) % (origin if origin in self._origins else _ANY_ORIGIN, FACTS.encode())

    def _allows(self, origin: bytes) -> bool:
        return origin in self._origins or _ANY_ORIGIN in self._origins


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach the `host`. No name is looked up."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@lru_cache(maxsize=16)
def _names_loopback(host_header: bytes) -> bool:
    without_port = re.sub(r":[0-9]*$", "", host_header.decode("latin-1"))
    return is_loopback(without_port.removeprefix("[").removesuffix("]"))


def _as_browsers_send(typed: str) -> bytes:
    origin = typed.lower().removesuffix("/")
    if typed != "*" and not _ORIGIN.fullmatch(origin):
        raise OptionError(
            f"`allow_origin` cannot be '{typed}'. Give a scheme, a host in ASCII and any port, "
            "with no path, as in https://example.org or http://localhost:8080."
        )
    scheme = origin.partition(":")[0]
    return origin.removesuffix(_USUAL_PORTS.get(scheme, "")).encode()
