"""The HTTP API: a route for each command, and those that the page needs besides."""

import asyncio
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, Query, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Scope

from ngramdb.api.database import Database
from ngramdb.api.dispatch import Values
from ngramdb.errors import NgramdbError, StoreError
from ngramdb.explorer.answers import Answer, Format
from ngramdb.explorer.arguments import complaint, request_type
from ngramdb.explorer.commands import COMMANDS, Endpoint, with_files
from ngramdb.explorer.guard import PAGE_FILES, UPLOADS, refusal
from ngramdb.explorer.trials import trials_of
from ngramdb.explorer.workspace import Workspace
from ngramdb.models.live.methods.registry import METHODS, options_of
from ngramdb.runtime import limits
from ngramdb.runtime.calls import Deadline
from ngramdb.text.tokenizers.registry import TOKENIZERS
from ngramdb.version import __version__

_PAGE = Path(__file__).parent / "page"
_PAGE_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_INVALID = RequestValidationError, ValidationError


class _PageFiles(StaticFiles):
    """Windows's registry may call a script plain text, and a browser would then not run it."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Content-Type"] = (
            f"{_PAGE_TYPES[Path(path).suffix.lower()]}; charset=utf-8"
        )
        return response


def make_app(workspace: Workspace) -> FastAPI:
    """The page, and a route for each command on the workspace's store."""
    # The guard checks the token. This only has the description say so.
    token = Security(HTTPBearer(auto_error=False))
    app = FastAPI(title="ngramdb", version=__version__, docs_url=None, redoc_url=None)
    app.mount(PAGE_FILES, _PageFiles(directory=_PAGE))
    app.get("/", include_in_schema=False)(
        lambda: FileResponse(_PAGE / "index.html", media_type="text/html")
    )
    app.router.dependencies.append(token)
    for name, command in COMMANDS.items():
        _add_command(app, workspace, name, command)
    _add_state(app, workspace)
    _add_uploads(app, workspace)
    for kind in (NgramdbError, HTTPException, ClientDisconnect, *_INVALID):
        app.add_exception_handler(kind, lambda _, error: _refused(workspace, error))
    return app


def _add_command(app: FastAPI, workspace: Workspace, name: str, command: Endpoint) -> None:
    arguments = request_type(name, command.arguments)

    def work(answer: Answer, given: Values, deadline: Deadline) -> Answer:
        answer.listen()
        trials = trials_of(name, given)
        if command.writes and not given.get("dry_run"):
            with workspace.writing(answer, trials) as db:
                command.run(db, answer, given)
        elif name == "sql":
            with deadline:
                return workspace.ask_console(given, answer)
        else:
            with deadline:
                workspace.require_passed(trials)
                command.run(Database(workspace.reading(), answer), answer, given)
        return answer

    async def route(
        request: Request,
        body: arguments | None = None,  # type: ignore[valid-type]
        format: Format = "json",
        rows: Annotated[int | None, Query(ge=1, description="Cut the answer to so many.")] = None,
        keep_nan: Annotated[bool, Query(description="Give NaN and infinities as text.")] = False,
    ) -> Response:
        given = (body or arguments.model_validate({})).model_dump(exclude_unset=True)
        answer = Answer(format, rows, keeps_nan=keep_nan)
        deadline = Deadline(limits.MAX_QUERY_SECONDS)
        # Once the body is read, all that can come is that the asker has gone.
        gone = asyncio.ensure_future(request.receive())
        gone.add_done_callback(lambda _: deadline.cancel())
        uploads, key = workspace.uploads, given.get("upload")
        try:
            with uploads.kept(key) if key and command.writes else nullcontext():
                answer = await run_in_threadpool(work, answer, with_files(given, uploads), deadline)
        finally:
            gone.cancel()
        if key and name == "ingest":
            uploads.discard(key)
        return answer.response(workspace.uploads.without_folders)

    app.post(f"/api/{name}", name=name, description=command.description)(route)


def _add_state(app: FastAPI, workspace: Workspace) -> None:
    @app.get("/api/about")
    async def about() -> dict[str, Any]:
        """The store's path, and what the options may be."""
        return {
            "store": str(workspace.path),
            "read_only": workspace.read_only,
            "methods": {name: sorted(options_of(kind)) for name, kind in METHODS.items()},
            "unigram_methods": [name for name, kind in METHODS.items() if kind.unigram_only],
            "scoring_methods": [
                name for name, kind in METHODS.items() if not kind.gives_probabilities
            ],
            "tokenizers": list(TOKENIZERS),
            "upload_bytes": limits.MAX_UPLOAD_BYTES,
        }

    @app.get("/api/state")
    async def state() -> dict[str, Any]:
        """A `stamp` that changes with the store, and the `task` and share done of a change.

        If the last change failed, `failure` says why.
        """
        return {"stamp": workspace.stamp(), "task": workspace.task, "failure": workspace.failure}

    @app.delete("/api/failure", status_code=204)
    async def dismiss_failure() -> None:
        """Forget why the last change failed."""
        workspace.failure = None

    @app.post("/api/cancel", status_code=204)
    async def cancel() -> None:
        """Stop the change that is under way, and undo it."""
        workspace.cancel()


def _add_uploads(app: FastAPI, workspace: Workspace) -> None:
    @app.post(UPLOADS.rstrip("/"))
    async def begin_upload() -> dict[str, str]:
        """Make an empty `upload`, which `preview`, `ingest` and `metadata` take for paths."""
        workspace.require_writable()
        return {"upload": workspace.uploads.begin()}

    @app.put(UPLOADS + "{upload}", status_code=204)
    async def upload_file(request: Request, upload: str, name: str) -> None:
        """The body is a file. Its `name` may begin with folders."""
        await workspace.uploads.add(upload, name, request.stream())

    @app.delete(UPLOADS + "{upload}", status_code=204)
    async def discard_upload(upload: str) -> None:
        workspace.uploads.discard(upload)


def _refused(workspace: Workspace, error: Exception) -> Response:
    if isinstance(error, _INVALID):
        first = error.errors()[0]
        place = first["loc"]
        if isinstance(error, RequestValidationError):
            place = place[1:]  # It begins with "body" or "query".
        return refusal(422, *complaint(first, place, "the explorer"))
    if isinstance(error, NgramdbError):
        message = workspace.uploads.without_folders(str(error))
        # A call that was stopped is not 408, since a browser would then send it again.
        return refusal(503 if isinstance(error, StoreError) else 400, message, error.parameter)
    return refusal(getattr(error, "status_code", 400), getattr(error, "detail", "it was cut off."))
