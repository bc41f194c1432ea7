"""Charts of the tests' own, and the real helm beside the product."""

import base64
import subprocess

import yaml

from tests.support.manifests import job
from tests.support.site import annotated
from tests.support.tools import find_tool

KEPT_PASSWORD = """\
{{- $old := lookup "v1" "Secret" .Release.Namespace "db" }}
apiVersion: v1
kind: Secret
metadata: {name: db}
data:
  password: {{ dig "data" "password" (randAlphaNum 20 | b64enc) $old }}
"""


def write_chart(repo, *templates, folder=".", values=None, **header):
    """Each template is text, or an object."""
    header = {"apiVersion": "v2", "name": "shop", "version": "1.0.0", **header}
    repo.write(f"{folder}/Chart.yaml", header)
    repo.write(f"{folder}/values.yaml", values or {"size": "small"})
    for old in (repo.path / folder).glob("templates/*"):
        old.unlink()
    for number, template in enumerate(templates):
        text = template if isinstance(template, str) else yaml.safe_dump(template)
        repo.write(f"{folder}/templates/{number}.yaml", text)
    return repo.commit()


def facts(name="facts", **expressions):
    """A ConfigMap of what template expressions give."""
    data = "".join(f"  {key}: {{{{ {code} | quote }}}}\n" for key, code in expressions.items())
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata:\n{data}"


def helm_hook(body, events, weight=None, policy=None, **script):
    """`body` may be the name of a Job."""
    given = {"hook": events, "hook-weight": weight, "hook-delete-policy": policy}
    marks = {f"helm.sh/{name}": str(value) for name, value in given.items() if value is not None}
    return annotated(job(body, **script) if isinstance(body, str) else body, marks)


def helm(*arguments, site=None, program=None, check=True, **options):
    place = [f"--kubeconfig={site.kubeconfig}", f"--namespace={site.namespace}"] if site else []
    command = [program or find_tool("helm"), *map(str, arguments), *place]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert not check or done.returncode == 0, done.stderr
    return done


def password(site, name="db"):
    return base64.b64decode(site.get("Secret", name)["data"]["password"]).decode()
