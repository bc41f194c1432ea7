"""What a chart's schema refers to is under the Trust rules."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from core.build.helm.schemas import vet_schemas
from core.model.errors import InputError
from core.source.trust import Trust


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            onward = {"$ref": f"http://localhost:{self.server.server_port}/last"}
            self.wfile.write(json.dumps(onward if self.path == "/onward" else {}).encode())

    asked = []
    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}", asked
        running.shutdown()


@pytest.mark.parametrize("file", ["values.schema.json", "charts/db/values.schema.json"])
@pytest.mark.parametrize(
    "schema",
    ['{"properties": {"a": {"$ref": "URL/s#/x"}}}', '{"$id": "URL/", "items": [{"$ref": "s"}]}'],
)
def test_a_remote_chart_cannot_have_this_machine_contacted(repo, server, file, schema):
    url, asked = server
    repo.write(file, schema.replace("URL", url))
    with pytest.raises(InputError, match=r"pass --trust-host 127.0.0.1"):
        vet_schemas(repo.path, "shop", Trust(remote_host="git.invalid"))
    assert asked == []
    vet_schemas(repo.path, "shop", Trust(["127.0.0.1"], remote_host="git.invalid"))
    assert asked == ["/s"]


def test_nor_through_a_schema_on_a_host_that_is_allowed(repo, server):
    url, asked = server
    repo.write("values.schema.json", json.dumps({"$ref": f"{url}/onward"}))
    with pytest.raises(InputError, match="pass --trust-host localhost"):
        vet_schemas(repo.path, "shop", Trust(["127.0.0.1"], remote_host="git.invalid"))
    assert asked == ["/onward"]
