"""An HTTP server on loopback that answers as Jenkins' remote API does. No Jenkins runs."""

from __future__ import annotations

import base64
import contextlib
import json
import secrets
import ssl
import threading
from collections.abc import Callable, Mapping
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

VERSION = "2.462.3"
_NEW_TOKEN = "/descriptorByName/jenkins.security.ApiTokenProperty/generateNewToken"


class Reply(NamedTuple):
    status: int
    body: str | dict[str, Any]
    headers: Mapping[str, str] = {}


class Request(NamedTuple):
    method: str
    path: str
    headers: Message


def _page(status: int, text: str) -> Reply:
    return Reply(status, f"<!DOCTYPE html><html><body>{text}</body></html>")


class StandIn:
    """Its attributes are Jenkins' state, and may be changed while it runs."""

    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        self.user = "jenkins-operator"
        self.password = secrets.token_hex(12)
        self.tokens: set[str] = set()
        self.bearer: str | None = None
        self.prefix = ""
        self.starting = False
        self.quieting_down = False
        self.anonymous_may_read = False
        self.uses_crumbs = True
        self.plugins: dict[str, dict[str, Any]] = {}
        self.busy_executors: Callable[[], int] = lambda: 0
        self.pipelines: Callable[[], int] = lambda: 0
        self.builds_on_offline_agent: Callable[[], int] = lambda: 0
        # Sees each request first, and may answer in Jenkins' place.
        self.intercept: Callable[[Request], Reply | None] = lambda request: None
        self._session = secrets.token_hex(8)
        self._crumb = secrets.token_hex(16)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self))
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_address[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def install(self, name: str, version: str, **state: Any) -> None:
        self.plugins[name] = {
            "shortName": name,
            "longName": f"{name.replace('-', ' ').title()} Plugin",
            "version": version,
            "active": True,
            "enabled": True,
            "deleted": False,
            "hasUpdate": False,
            **state,
        }

    def new_token(self) -> str:
        self.tokens.add(token := f"11{secrets.token_hex(16)}")
        return token

    def answer(self, request: Request) -> Reply:
        if reply := self.intercept(request):
            return reply
        if not request.path.startswith(f"{self.prefix}/"):
            return _page(404, "Not Found")
        if self.starting:
            return _page(503, "Please wait while Jenkins is getting ready to work")
        path, proof = request.path.removeprefix(self.prefix), self._proof(request)
        if proof == "wrong":
            return _page(401, "Unauthorized")
        if path == "/whoAmI/api/json":
            name = self.user if proof else "anonymous"
            return Reply(200, {"name": name, "anonymous": not proof, "authenticated": True})
        if not proof and not (self.anonymous_may_read and path == "/api/json"):
            return _page(403, "Authentication required")
        if request.method == "POST":
            return self._post(request, path, proof)
        return self._get(path)

    def _proof(self, request: Request) -> str:
        scheme, _, value = request.headers.get("Authorization", "").partition(" ")
        if scheme != "Basic":  # without a plugin that reads it, a bearer token is ignored
            return "token" if scheme == "Bearer" and value == self.bearer else ""
        user, _, secret = base64.b64decode(value).decode(errors="replace").partition(":")
        if user == self.user and secret in (self.password, *self.tokens):
            return "password" if secret == self.password else "token"
        return "wrong"

    def _get(self, path: str) -> Reply:
        match path:
            case "/api/json":
                state = {"quietingDown": self.quieting_down, "useCrumbs": self.uses_crumbs}
                return Reply(200, {"_class": "hudson.model.Hudson", **state})
            case "/pluginManager/api/json":
                return Reply(200, {"plugins": list(self.plugins.values())})
            case "/computer/api/json":
                busy = self.busy_executors(), self.builds_on_offline_agent()
                agents = [{"executors": [{"idle": False}] * n + [{"idle": True}]} for n in busy]
                agents[0]["oneOffExecutors"] = [{"idle": False}] * self.pipelines()
                return Reply(200, {"busyExecutors": busy[0], "computer": agents})
            case "/crumbIssuer/api/json" if self.uses_crumbs:
                crumb = {"crumb": self._crumb, "crumbRequestField": "Jenkins-Crumb"}
                return Reply(200, crumb, {"Set-Cookie": f"JSESSIONID={self._session}; Path=/"})
        return _page(404, "Not Found")

    def _post(self, request: Request, path: str, proof: str) -> Reply:
        in_session = self._session in request.headers.get("Cookie", "")
        has_crumb = in_session and request.headers.get("Jenkins-Crumb") == self._crumb
        if self.uses_crumbs and proof == "password" and not has_crumb:
            return _page(403, "No valid crumb was included in the request")
        if path != f"/user/{self.user}{_NEW_TOKEN}":
            return _page(404, "Not Found")
        data = {"tokenName": "token", "tokenUuid": "simulated", "tokenValue": self.new_token()}
        return Reply(200, {"status": "ok", "data": data})


def _handler(jenkins: StandIn) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle(self) -> None:
            with contextlib.suppress(OSError):  # a client may leave at any moment
                super().handle()

        def do_GET(self) -> None:
            reply = jenkins.answer(Request(self.command, urlsplit(self.path).path, self.headers))
            content = (
                reply.body if isinstance(reply.body, str) else json.dumps(reply.body)
            ).encode()
            media = "text/html" if isinstance(reply.body, str) else "application/json"
            self.send_response(reply.status)
            headers = {"X-Jenkins": VERSION, "Content-Type": media, **reply.headers}
            for name, value in (headers | {"Content-Length": str(len(content))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_GET

        def log_message(self, format: str, *args: Any) -> None:
            """The console owns the terminal."""

    return Handler
