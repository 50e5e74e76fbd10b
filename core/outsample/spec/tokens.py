"""Tells random characters in a URL's path from words, abbreviations and dates."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from urllib.parse import unquote

TOKEN_LENGTH = 16
ODD_PAIRS = 5
"""In 16 characters. Random letters have about 9 and base64 11, while names seldom have 4."""
FOLLOWERS = (
    "a:bcdgiklmnprstuvxy b:aceilorsuy c:acehiklortuy d:adeilosu e:abcdefghilmnpqrstvwxy "
    "f:aefilortuy g:aehilnorsu h:aeiort i:abcdefglmnoprstvxz j:u k:eis l:adeilostuy m:abeimopsu "
    "n:acdefghilnopstuvy o:abcdefgiklmnoprstuvw p:aehiloprstuy q:u r:acdefgiklmnoprstuvy "
    "s:acehiklopstuwy t:acdehilorstuy u:abcdegilmnprst v:aeio w:aehinor x:ceiptx y:imnpst z:ae"
)
USUAL_PAIRS = {each[0] + second for each in FOLLOWERS.split() for second in each[2:]}
"""The 270 of 676 that occur 8 times or more in the different words of `pydoc_data.topics`."""
HEXADECIMAL = re.compile(rf"[\da-f]{{{TOKEN_LENGTH}}}|[\da-f]{{8}}(-[\da-f]{{4}}){{4}}", re.I)
RUN = re.compile(r"[A-Za-z\d]{4,}")  # a shorter one, such as B2B, is an abbreviation
PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


def tokens_among(segments: list[str]) -> list[bool]:
    """For each part of a path, whether it is a token or a piece of one. Base64 has slashes.

    >>> tokens_among(["HistoricalData2024", "Zq7x-Wv9K_p2Lm-4hTn", "homes", "0" * 16])
    [False, True, False, True]
    """
    found = []
    for random, group in groupby(map(unquote, segments), key=_could_be_random):
        parts = list(group)
        together = random and _is_token("/".join(parts))
        found += [together or _is_token(part) for part in parts]
    return found


def _could_be_random(segment: str) -> bool:
    return 3 * len(list(_odd_pairs(segment))) >= len(segment)


def _is_token(text: str) -> bool:
    odd = sorted(_odd_pairs(text))
    dense = (b - a < TOKEN_LENGTH for a, b in zip(odd, odd[ODD_PAIRS - 1 :], strict=False))
    return len(text) >= TOKEN_LENGTH and (any(dense) or bool(HEXADECIMAL.search(text)))


def _odd_pairs(text: str) -> Iterator[int]:
    """The positions of the characters that would seldom follow the one before in a name."""
    for run in RUN.finditer(text):
        pieces = list(PIECE.finditer(text, *run.span()))
        for before, piece in pairwise(pieces):
            if min(len(before[0]), len(piece[0])) < 3:
                yield piece.start()
        for piece in (each for each in pieces if each[0].isalpha()):
            places = range(piece.start() + 1, piece.end())
            yield from (at for at in places if text[at - 1 : at + 1].lower() not in USUAL_PAIRS)
