"""Brings a file, wherever it is and however it is packed, to a plain one on this machine."""

import bz2
import codecs
import gzip
import lzma
import re
import zipfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from outsample.api import DataSpec, InputError, Source, SourceUnavailableError, listed

PACKINGS = (".gz", ".bz2", ".xz", ".zst", ".zip")
WORTH_RETRYING = {408, 425, 429, 500, 502, 503, 504}
SECONDS_TO_CONNECT, SECONDS_OF_SILENCE = 10, 120
WILDCARD = re.compile(r"[*?[]")


def is_web(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def web_protocol(location: str) -> str | None:
    """That of a web address, also where it ends a chain that starts with `zip://a.csv::`."""
    found = re.search(r"(?:^|::)(https?)://", location, re.I)
    return found and found[1]


def file_system(location: str, spec: DataSpec) -> tuple[Any, str]:
    """The fsspec file system of a location, and the path within it."""
    import fsspec

    options: dict[str, Any] = {}
    if protocol := web_protocol(location):
        options = {"client_kwargs": _web_client(spec), "encoded": "%" in location}
        options = options if is_web(location) else {protocol: options}
    return fsspec.url_to_fs(location, skip_instance_cache=True, use_listings_cache=False, **options)  # type: ignore[no-any-return]


def _web_client(spec: DataSpec) -> dict[str, Any]:
    from urllib.request import getproxies, proxy_bypass

    import aiohttp
    from yarl import URL

    class Request(aiohttp.ClientRequest):
        """Takes urllib's proxy, as pandas does. `trust_env` would also send .netrc's passwords."""

        def __init__(self, method: str, url: URL, **options: Any) -> None:
            proxy = getproxies().get(url.scheme)
            if proxy and not proxy_bypass(url.host_port_subcomponent or ""):
                options["proxy"] = URL(proxy if "://" in proxy else f"http://{proxy}")
            super().__init__(method, url, **options)

    limit = aiohttp.ClientTimeout(sock_connect=SECONDS_TO_CONNECT, sock_read=SECONDS_OF_SILENCE)
    headers = {"Authorization": f"Bearer {spec.token}"} if spec.token else {}
    return {"timeout": limit, "headers": headers, "request_class": Request}


def fetched(location: str, spec: DataSpec, scratch: Path) -> Path:
    """The file itself if it is here, or else a copy in `scratch`."""
    if "://" not in location:
        path = Path(location).expanduser()
        if not path.exists() or path.is_dir():
            raise InputError(f"No file {location}.")
        if path.is_file():
            return path
        with path.open("rb") as pipe:
            return _copied(pipe, scratch / "piped", lambda size: None)
    import aiohttp

    system, remote = file_system(location, spec)
    try:
        system.get_file(remote, str(scratch / "fetched"))
    except FileNotFoundError:
        raise InputError(f"No file {location}.") from None
    except aiohttp.ClientResponseError as error:
        kind = SourceUnavailableError if error.status in WORTH_RETRYING else InputError
        if isinstance(error, aiohttp.ClientHttpProxyError) or error.status == 407:
            raise kind(
                f"The proxy answered {error.status} {error.message} for {location}. "
                "Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY."
            ) from None
        fix = " Check the password, or give --token." if error.status in (401, 403) else ""
        raise kind(f"{location} answered {error.status} {error.message}.{fix}") from None
    except aiohttp.ClientSSLError as error:
        raise InputError(f"Cannot trust {location}: {error}") from None
    except (aiohttp.ClientConnectionError, aiohttp.ClientPayloadError) as error:
        raise SourceUnavailableError(f"Cannot reach {location}: {error}") from None
    return scratch / "fetched"


def unpacked(
    path: Path, name: str, encoding: str | None, scratch: Path, check: Callable[[int], None]
) -> Path:
    """The file, decompressed and in UTF-8. `check` is told its size as that grows."""
    packing = Path(name).suffix.lower()
    if packing not in PACKINGS and not encoding:
        check(path.stat().st_size)
        return path
    with ExitStack() as stack:
        stream = stack.enter_context(_decompressed(path, packing, name))
        if encoding:
            try:
                "".encode(encoding)
            except LookupError:
                raise InputError(
                    f'--encoding is "{encoding}", which is unknown. Try cp1252.'
                ) from None
            stream = codecs.EncodedFile(stream, "utf-8", encoding)
        return _copied(stream, scratch / "plain", check)


def _decompressed(path: Path, packing: str, name: str) -> Any:
    if packing == ".zst":
        import pyarrow as pa

        return pa.input_stream(str(path), "zstd")
    if packing == ".zip":
        with zipfile.ZipFile(path) as archive:
            members = [m for m in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", m)]
            if len(members) != 1:
                raise InputError(
                    f"{name} must hold one file, but holds {listed(members) or 'none'}. "
                    f"Name one as zip://FILE::{name}."
                )
            return archive.open(members[0])
    openers: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
    return openers.get(packing, open)(path, "rb")


def _copied(stream: Any, copy: Path, check: Callable[[int], None]) -> Path:
    with copy.open("wb") as file:
        while piece := stream.read(2**22):
            file.write(piece)
            check(file.tell())
    return copy


def ending(location: str) -> str:
    """What a file's name says of its format, in lower case: ".csv" for "Homes.CSV.gz"."""
    name = Path(Source.file_name(location).lower())
    return Path(name.stem).suffix if name.suffix in PACKINGS else name.suffix
