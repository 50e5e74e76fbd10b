"""Keeps passwords and tokens out of specs, and so out of everything that records one.

A spec holds only references, `${NAME}`, to environment variables. A secret that is typed in is
moved to a variable of this process as the spec is made, where child processes find it too.
"""

import hashlib
import os
import re
from contextlib import suppress
from itertools import compress, count
from urllib.parse import quote, unquote

from outsample.errors import InputError
from outsample.spec.tokens import TOKEN_LENGTH, tokens_among

MOVED = "OUTSAMPLE_SECRET_"
REFERENCE = re.compile(r"\$\{(\w+)\}")
URL = re.compile(r"[\w+.:-]+://")
# A password may hold an unescaped "@" or "/", so it runs to the last "@". Digits are a port.
PASSWORD = re.compile(r"://[^:/?#\[]*:(?!\d+[/?]|[/\\])(?P<secret>.+)@", re.S)
LONE_USER = re.compile(r"https?://(?P<secret>[^:/?#]+(?=:?@)|[^:/?#@]{20,}(?=:[^/]*@))", re.I)
PARAMETER = re.compile(r"[?&;#](?P<name>[^=&;#?]+)=(?P<secret>[^&#]+)")
SECRET_NAME = re.compile(r"pass|pwd|secret|token|key|sig|auth|cred|code|session|jwt|sas", re.I)
SECRET_PARAMETER = r"[?&;][^=&;#?]*(?:pass|pwd|secret)[^=&;#?]*="
LOGIN = re.compile(r"(?<!file)(?<!local)://(?!/)[^:]*:(?P<secret>.+)@", re.S)
# A password parameter whose value may go on past an "&" or a "#".
OPEN_ENDED = re.compile(rf"{SECRET_PARAMETER}(?P<secret>[^&#]*(?:#.+|&[^=&]+(?:&.*)?$))", re.I)
# Such as "host=db password=x" and "ann:x@db/homes". No source opens these, yet they are recorded.
CONNECTION_STRING = re.compile(r"(?i:password|pwd)\s*=|^(?![A-Za-z]:[/\\])[\w+.-]+:.*@")
HOST = re.compile(r"(?P<scheme>[\w+]+)://[^/?#:]+(?:::|[^/?#]*)")
# In these, a path gives no access by itself, and programs put random names in it.
STORE = re.compile(r"file|local|memory|zip|tar|s3a?|gc?s|az|abfss?|adl|hdfs|dbfs|hf", re.I)
SEGMENT = re.compile(rf"{REFERENCE.pattern}|(?P<secret>[^/?&#;$]+?)(?:\.\w{{2,7}})*(?=[/?&#;$]|$)")
SHORT = 10


def _spans(location: str) -> list[tuple[int, int]]:
    """Where a URL holds a password or a secret parameter, from left to right."""
    if "://" not in location:
        return []
    spans, end = [], location.index("://")
    for pattern in (LONE_USER, PASSWORD):
        if match := pattern.search(location):
            spans.append(match.span("secret"))
            end = match.end()
    for match in PARAMETER.finditer(location, end):
        long = len(match["secret"]) >= TOKEN_LENGTH and not match["secret"].startswith("/")
        if long or SECRET_NAME.search(match["name"]):
            spans.append(match.span("secret"))
    return spans


def _all_spans(location: str) -> list[tuple[int, int]]:
    """Those, and the tokens in its path."""
    spans = _spans(location)
    hosts = (each for each in HOST.finditer(location) if not STORE.fullmatch(each["scheme"]))
    if host := next(hosts, None):
        segments = list(SEGMENT.finditer(location, host.end()))
        for match in compress(segments, tokens_among([m["secret"] or "" for m in segments])):
            start, end = match.span("secret")
            if start < end and all(end <= a or b <= start for a, b in spans):
                spans.append((start, end))
    return sorted(spans)


def _doubtful_secret(location: str) -> str | None:
    """What may be a secret, in a location that can be taken apart in more than one way."""
    if "://" not in location:
        typed = CONNECTION_STRING.search(location) and not os.path.exists(location)  # noqa: PTH110
        return location if typed else None
    password, login = PASSWORD.search(location), LOGIN.search(location)
    if login and not password:  # "u:12/ab@host" is also the port 12 and the path "ab@host"
        return login["secret"]
    if password and re.search(f"@.*{SECRET_PARAMETER}", password["secret"], re.I):
        return location[password.start("secret") :]
    rest = OPEN_ENDED.search(location, password.end() if password else 0)
    return rest and rest["secret"]


def concealed(location: str) -> str:
    """The location with a reference in place of each secret that was typed into it.

    One that cannot be taken apart beyond doubt becomes a single reference.
    """
    if _doubtful_secret(location):
        # A short secret could be found from its hash, so none may name the variable.
        return moved(location, re.sub(r":(?!//)(?:[^?=]*@(?!.*@)|.*)|[?=].*", "", location))
    spans = [s for s in _all_spans(location) if not REFERENCE.search(location[slice(*s)])]
    outline = location
    for start, end in reversed(spans):
        outline = outline[:start] + outline[end:]
    for number, (start, end) in reversed(list(enumerate(spans))):
        reference = moved(location[start:end], f"{number} {outline}")
        location = location[:start] + reference + location[end:]
    return location


def moved(secret: str, purpose: str) -> str:
    """A reference to the secret. Its name follows from the purpose, so it is the same each run."""
    stem = MOVED + hashlib.sha256(purpose.encode(errors="replace")).hexdigest()[:8].upper()
    names = (f"{stem}_{number}" if number else stem for number in count())
    return "${" + next(n for n in names if os.environ.setdefault(n, secret) == secret) + "}"


def revealed(location: str) -> str:
    """The location with its references filled in. Never record or print it."""
    whole = REFERENCE.fullmatch(location)
    if whole and whole[1].startswith(MOVED) and "://" in (typed := os.environ.get(whole[1], "")):
        return _filled(typed, location)  # it was concealed whole, with any references in it
    return _filled(location, location)


def _filled(location: str, shown: str) -> str:
    spans = _spans(location)

    def value(match: re.Match[str]) -> str:
        name = match[1]
        if name not in os.environ:
            origin = ", to the secret that was typed there" if name.startswith(MOVED) else ""
            raise InputError(f"{shown} needs the environment variable {name}. Set it{origin}.")
        escape = any(start <= match.start() < end for start, end in spans)
        # One that was typed into a URL was escaped by whoever typed it.
        escape = escape and not name.startswith(MOVED)
        return quote(os.environ[name], safe="") if escape else os.environ[name]

    return REFERENCE.sub(value, location)


def scrubbed(message: str, *locations: str) -> str:
    """The message without any secret that these locations refer to."""
    secrets = set()
    for location in filter(REFERENCE.search, locations):
        with suppress(InputError):
            if "://" in (whole := revealed(location)):
                message = message.replace(whole, location)
        for match in REFERENCE.finditer(location):
            value = os.environ.get(match[1], "")
            if match.start() == 0 and "://" in value:
                secrets |= {value[start:end] for start, end in _all_spans(value)}
                if doubted := _doubtful_secret(value):
                    # A library may show its parts as a port and a path, however short they are.
                    secrets |= {doubted, *re.split("[@/#?&:]", doubted)}
            elif match.start() or match.end() == len(location):  # a leading one is a folder
                secrets.add(value)
    # A library that splits a URL at the wrong "@" shows the rest of a password as the host.
    secrets |= {part for secret in secrets for part in re.split("[@/#?]", secret) if len(part) > 3}
    spellings = {s for each in secrets for s in (each, unquote(each), quote(each, safe="")) if s}
    for spelling in sorted(spellings, key=len, reverse=True):
        # Striking a short one out of the middle of words would show what it is.
        edge = r"(?<![^\W_]){}(?![^\W_])" if len(spelling) < SHORT else "{}"
        message = re.sub(edge.format(re.escape(spelling)), "***", message)
    return message
