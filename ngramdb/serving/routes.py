"""What each address answers."""

import json
from asyncio import Future
from urllib.parse import parse_qsl

from ngramdb.serving.access import PREFLIGHT, Access
from ngramdb.serving.answering import (
    REQUEST_TYPES,
    Layout,
    Question,
    is_keystroke,
    reply_for,
    warm_models,
)
from ngramdb.serving.catalogue import Copies
from ngramdb.serving.keystrokes import Keystrokes
from ngramdb.serving.messages import Reply, Request, refusal
from ngramdb.serving.workers import Workers

_COMMANDS = {f"/api/{name}".encode(): name for name in REQUEST_TYPES}
_HEALTHY = Reply(200, b'{"status": "ok"}')


class Edition:
    """One version of every model, warm in this process and in its workers.

    A request is answered by one edition, so it never sees two versions of a model.
    """

    def __init__(self, copies: Copies) -> None:
        self.models = warm_models(copies)
        self.keystrokes = Keystrokes(self.models, copies)
        try:
            self.workers = Workers(copies)
        except BaseException:
            self.keystrokes.close()
            raise

    def close(self) -> None:
        """Answer what was asked, and end the processes. Its `keystrokes` must have retired."""
        self.keystrokes.close()
        self.workers.close()


def answer(request: Request, access: Access, edition: Edition) -> Reply | Future[Reply]:
    """The reply to a `request`, or that which is to come. Call this on the loop's thread."""
    if refused := access.refuse_stranger(request):
        return refused
    path, _, query = request.target.partition(b"?")
    if request.method == b"OPTIONS":  # A browser sends no token when it asks what it may send.
        return PREFLIGHT
    if path == b"/health" and request.method in (b"GET", b"HEAD"):
        return _HEALTHY
    if refused := access.refuse_without_token(request):
        return refused
    if path not in _COMMANDS:
        commands = ", ".join(REQUEST_TYPES)
        return refusal(404, f"there is only GET /health, and POST /api/COMMAND for {commands}.")
    if request.method != b"POST":
        return refusal(405, "a command takes POST.", headers=b"Allow: POST\r\n")
    try:
        body = json.loads(request.body or b"{}")
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        return refusal(422, "`body`: it must be a JSON object, in UTF-8.")
    try:
        command = _COMMANDS[path]
        given = REQUEST_TYPES[command].model_validate(body).model_dump(exclude_unset=True)
        layout = Layout.model_validate(dict(parse_qsl(query.decode("latin-1")))) if query else None
        question = Question(command, given, layout)
        if is_keystroke(question, edition.models):
            return edition.keystrokes.ask(question)
        return edition.workers.ask(question)
    except Exception as error:
        return reply_for(error)
