"""Time zones that are written by name."""

from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from outsample.api.arrays import Array

# CST and PST are North America's, as in RFC 5322. BST is Britain's, and IST India's.
OFFSETS = (
    "HST -10, AKST -9, PST AKDT -8, MST PDT -7, CST MDT -6, EST CDT -5, EDT AST -4, NST -3.5, "
    "ADT BRT ART -3, NDT -2.5, WET 0, CET MEZ BST WEST WAT 1, CEST MESZ EET SAST CAT 2, "
    "EEST MSK EAT 3, PKT 5, IST 5.5, ICT WIB 7, HKT SGT MYT PHT AWST 8, JST KST 9, ACST 9.5, "
    "AEST 10, ACDT 10.5, AEDT 11, NZST 12, NZDT 13"
)
HOURS = {
    name: float(hours) for *names, hours in map(str.split, OFFSETS.split(",")) for name in names
}
REGIONS = {"ET": "New_York", "CT": "Chicago", "MT": "Denver", "PT": "Los_Angeles"}
NAME = rf"(?:{'|'.join([*HOURS, *REGIONS])}|[A-Z][a-z]+(?:/[A-Z][-\w]+){{1,2}})"


def from_local(moments: Array, zone: str) -> Array:
    """In UTC. An hour that a clock shows twice is the first. No moment if the zone is unknown."""
    if zone in HOURS:
        return moments - np.timedelta64(int(60 * HOURS[zone]), "m")
    try:
        region = ZoneInfo(f"America/{REGIONS[zone]}" if zone in REGIONS else zone)
    except (ZoneInfoNotFoundError, OSError):
        return np.full_like(moments, np.datetime64("NaT"))
    local = pd.DatetimeIndex(moments).tz_localize(
        region, np.ones(len(moments), bool), "shift_forward"
    )
    return local.tz_convert(None).to_numpy()
