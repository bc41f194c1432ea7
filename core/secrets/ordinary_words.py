"""Words that errors, logs and manifests are made of. To hide one would garble and reveal."""

from __future__ import annotations

import re

_WORDS = frozenset(
    """
    a accept access account accounting action active add address admin administrator admission adopt
    after agent alert all allow already always an analytics anchor and annotation another answer any
    api app application applied apply approve archive are argument as at attempt auth authentication
    author authorization automatic available backend backoff backup balancer basic batch be bearer
    because before begin belong billing binary binding block blocked branch broker bucket build but
    by cache calling can canary cannot capacity catalog certificate change channel character chart
    check claim client close cluster collector command commit common complete component compute
    condition config configmap configuration configure conflict connect connection console consumer
    contain container content context control controller could create credential critical cronjob
    current custom customer daemon daemonset damage dashboard data database deadline debug declare
    decrypt default define definition degraded delete denied dependency deploy deployer deployment
    describe desired developer development different digest direct directory disable docker document
    does domain download driver duplicate during dynamic earlier effect either elastic elasticsearch
    email empty enable encrypt endpoint engine entry environment error event example exceed execute
    exist expand expect expire exporter expression external fail failure false feature fetch field
    file filter finalizer finance finish folder follow for forbidden format found from frontend
    gateway general generate generic github gitlab gitops global google grafana group guest has have
    header health healthy history host hostname http https identity ignore image immutable import in
    include indentation index information ingress initial input insecure install instance integer
    integration internal interrupt interval invalid inventory is issuer it jenkins job key kind
    kubeconfig kubernetes kustomization kustomize label latest leader legacy length level limit line
    list listen literal loadbalancer local localhost log logging login lookup main manage management
    manager manifest manual mapping mariadb marker marketing master match maximum may member memory
    message metadata method metric migrate migration minimum missing mode module mongodb monitor
    mount must mysql name namespace need negative neither nested network never no node none normal
    not nothing notification null number object of off offline on online only opaque operation
    operator option optional or oracle order origin other output outside owner package parameter
    parse parsing password patch path pattern payment pending permission pipeline plain plaintext
    platform plugin pod policy port postgres postgresql prefer preview primary private probe process
    prod producer product production profile progress project prometheus protect protocol provider
    proxy prune public queue quota quote rabbitmq random read reader readonly ready reason record
    redirect redis refresh refuse region registry regular reject relative release remote remove
    render repeat replace replacement replica replication replicator report reporting repository
    request require resource response restart restore result retry return revision role rollback
    rollout root router rule run runner running runtime sample sandbox scalar scanning schedule
    scheduler schema script search second secondary secret secure security select selector sequence
    server service session setting setup several shipping should simple single source space spec
    specified specify stable stage staging standalone standard start statefulset static status
    stopped storage stream string succeed success support suspend sync system table target template
    tenant terminate test testing than that the this timeout to token true trust type unable
    unauthorized unavailable unchanged unexpected unknown unsupported update upgrade upload use user
    username valid validate validation value variable verbose verify version viewer volume wait
    warning was webhook website when whether with within without worker workflow workspace write
    writer written yes
    """.split()  # noqa: SIM905
)
_ONE_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_ENDINGS = {"": "", "s": "", "es": "", "ies": "y", "d": "", "ed": "", "ing": "", "ly": ""}


def is_word(text: str) -> bool:
    """It looks like one word, in whatever language."""
    return len(text) <= 16 and _ONE_WORD.fullmatch(text) is not None


def is_common_word(text: str) -> bool:
    word = text.lower()
    stems = (word.removesuffix(end) + new for end, new in _ENDINGS.items() if word.endswith(end))
    return is_word(text) and not _WORDS.isdisjoint((*stems, word.removesuffix("ing") + "e"))
