"""Keeps passwords and tokens out of specs, and so out of everything that records one.

A spec holds only references, `${NAME}`, to environment variables. A secret that is typed in is
moved to a variable of this process as the spec is made, where child processes find it too.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from urllib.parse import quote, unquote

from outsample.errors import InputError

MOVED = "OUTSAMPLE_SECRET_"
REFERENCE = re.compile(r"\$\{(\w+)\}")
# A password may hold an unescaped "@" or "/", so it runs to the last "@". Digits are a port.
PASSWORD = re.compile(r"://[^:/?#\[]*:(?!\d+[/?]|[/\\])(?P<secret>.+)@")
LONE_USER = re.compile(r"https?://(?P<secret>[^:/?#@]+(?=:?@)|[^:/?#@]{20,}(?=:[^/]*@))", re.I)
PARAMETER = re.compile(r"[?&;#](?P<name>[^=&;#?]+)=(?P<secret>[^&#]+)")
SECRET_NAME = re.compile(r"pass|pwd|secret|token|key|sig|auth|cred|code|session|jwt|sas", re.I)
SHORT = 10
TOKEN_LENGTH = 16  # a parameter this long is taken for a token, whatever its name


def _spans(location: str) -> Iterator[tuple[int, int]]:
    """Where a URL holds secrets, from left to right."""
    if "://" not in location:
        return
    end = location.index("://")
    for pattern in (LONE_USER, PASSWORD):
        if match := pattern.search(location):
            yield match.span("secret")
            end = match.end()
    for match in PARAMETER.finditer(location, end):
        long = len(match["secret"]) >= TOKEN_LENGTH and not match["secret"].startswith("/")
        if long or SECRET_NAME.search(match["name"]):
            yield match.span("secret")


def concealed(location: str) -> str:
    """The location with a reference in place of each secret that was typed into it."""
    spans = [span for span in _spans(location) if not REFERENCE.search(location[slice(*span)])]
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
    spans = list(_spans(location))

    def value(match: re.Match[str]) -> str:
        name = match[1]
        if name not in os.environ:
            origin = ", to the secret that was typed there" if name.startswith(MOVED) else ""
            raise InputError(f"{location} needs the environment variable {name}. Set it{origin}.")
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
                secrets |= {value[start:end] for start, end in _spans(value)}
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
