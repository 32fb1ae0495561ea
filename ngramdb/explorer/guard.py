"""Who may ask, and how much they may send. Every request passes here first."""

import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ngramdb.runtime import limits

PAGE_FILES, UPLOADS, LAUNCH = "/page", "/api/uploads/", "/launch/"

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """`launch` is a path that leads to the page once.

    A browser is started with it, since other users can read a program's command line.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app, self.token = app, secrets.token_urlsafe(32)
        self.launch: str | None = LAUNCH + secrets.token_urlsafe(32)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope)
        answer = self._own_answer(request) or self._app
        await answer(scope, _limited(receive, _most_bytes(request)), with_headers)

    def _own_answer(self, request: Request) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        host = headers.get("host", "")
        if host.partition(":")[0] not in ("127.0.0.1", "localhost"):
            return refusal(403, "the explorer answers only at 127.0.0.1 and localhost.")
        is_visit = headers.get("sec-fetch-mode") == "navigate" and request.method == "GET"
        if urlsplit(headers.get("origin", f"http://{host}"))[:2] != ("http", host) or (
            headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_visit
        ):
            return refusal(403, "the explorer answers only its own page.")
        if self.launch and _are_same(path, self.launch):
            self.launch = None
            return RedirectResponse(f"/?token={self.token}")
        if not (path.startswith(f"{PAGE_FILES}/") or _are_same(_token_of(request), self.token)):
            return refusal(
                401, "the token is missing or wrong. Use the address that `explore()` printed."
            )
        if int(headers.get("content-length", 0)) > _most_bytes(request):
            return refusal(413, _too_large(_most_bytes(request)))
        return None


def refusal(status: int, message: str, parameter: str | None = None) -> Response:
    """An error as the HTTP API gives it: its message, and the parameter that it names."""
    message = message.encode(errors="backslashreplace").decode()
    return JSONResponse({"error": message, "parameter": parameter}, status)


def _token_of(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return token
    return request.query_params.get("token", "") if request.method == "GET" else ""


def _are_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _most_bytes(request: Request) -> int:
    is_file = request.method == "PUT" and request.scope["path"].startswith(UPLOADS)
    return limits.MAX_UPLOAD_BYTES if is_file else limits.MAX_REQUEST_BYTES


def _too_large(most: int) -> str:
    return f"the request has over {most / 2**20:,.0f} MiB. Use the command line for so much."


def _limited(receive: Receive, most: int) -> Receive:
    """For a body that does not say how long it is."""
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > most:
            raise HTTPException(413, _too_large(most))
        return message

    return counted
