"""The texts that stand for no value."""

NOT_AVAILABLE = frozenset({"", "na", "n/a", "#n/a", "n.a.", "<na>", "nan", "null", "\\n", "?"})
"""In lower case: what stands for no value even among labels, unless it is a label itself."""
MARKERS = NOT_AVAILABLE | {
    *("none", "nil", "nat", "missing", "unknown", "tbd", "n.d.", "0000-00-00"),
    *("-", "--", "---", "\u2013", "\u2014", ".", "..", "...", "*"),
    *("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
}
"""In lower case: what stands for no value among numbers and dates."""
