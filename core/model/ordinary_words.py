"""Words that errors, logs and manifests are made of. To hide one would garble and reveal."""

from __future__ import annotations

import re

_WORDS = frozenset(
    """
    a accept access account action active add address admin administrator admission after agent
    alert all allow already always an analytics and annotation any api app application apply archive
    are argument as at attempt auth authentication author authorization automatic available backend
    backoff backup balancer basic batch be bearer because before binding block branch broker bucket
    build but by cache can canary cannot capacity certificate change channel character chart check
    claim client close cluster collector command commit common complete component condition config
    configmap configuration configure conflict connect connection console consumer contain container
    content context control controller could create credential critical cronjob current custom
    customer daemon daemonset dashboard data database deadline debug declare default define delete
    denied deploy deployer deployment describe desired developer development different digest
    direct directory disable docker document does domain download driver duplicate during dynamic
    elastic elasticsearch email empty enable endpoint engine entry environment error event example
    exceed execute exist expect expire exporter external fail failure false feature field file
    filter finish folder for forbidden format found from frontend gateway general generate generic
    github gitlab global google grafana group guest has have header health healthy host hostname
    http https identity ignore image immutable import in include index information ingress initial
    input insecure install instance integer integration internal interval invalid inventory is
    issuer it jenkins job key kind kubernetes label latest leader length level limit line list
    listen loadbalancer local localhost log logging login main manage management manager manifest
    manual mariadb master match maximum may member memory message metadata method metric migrate
    migration minimum missing mode module mongodb monitor mount must mysql name namespace network
    never no node none normal not notification null number object of off offline on online only
    opaque operation operator option optional or oracle order origin output owner package parameter
    password patch path payment pending permission pipeline plain plaintext platform plugin pod
    policy port postgres postgresql prefer preview primary private probe process prod producer
    product production profile progress project prometheus protocol provider proxy public queue
    quota rabbitmq read reader readonly ready reason record redis refuse region registry reject
    release remote remove replace replica replication replicator report repository request require
    resource response restart restore result retry return revision role rollback rollout root router
    rule run runner running runtime sample sandbox schedule scheduler schema script search second
    secondary secret secure security select selector server service session setting should simple
    source spec specified stable stage staging standalone standard start statefulset static status
    storage stream string succeed success support sync system table target template tenant terminate
    test than that the this timeout to token true type unable unauthorized unavailable unexpected
    unknown unsupported update upgrade upload use user username valid validate validation value
    variable verbose verify version viewer volume wait warning was webhook website when with without
    worker workflow workspace write writer yes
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
