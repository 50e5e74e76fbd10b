"""Text as Markdown that shows just that text, whatever users have named their columns."""

import re

from outsample_flows.results.lines import WIDTH

MARKUP = re.compile(
    r"""
    [\\`*\[\]<>&#|~@]
    | (?<![A-Za-z0-9])_ | _(?![A-Za-z0-9])     # within a word it is no emphasis
    | :(?=//|\S+:) | (?<=[Ww]{3})\.            # MLflow makes links and emoji of these
    | ^[-+=] | ^\d(?=\d*[.)]\ )                # a list, or a heading's underline
    """,
    re.VERBOSE,
)


def escaped(text: str) -> str:
    """On one line. By character references, since MLflow ignores a backslash before most marks."""
    return MARKUP.sub(lambda mark: f"&#{ord(mark[0])};", " ".join(text.split()))


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def blocks(text: str) -> list[str]:
    """Of text for a terminal: paragraphs flow again, and tables keep their columns."""
    return [
        fenced(block) if "\n  " in f"\n{block}" else "\n".join(map(escaped, _unwrapped(block)))
        for block in re.split(r"\n{2,}", text.strip("\n"))
    ]


def _unwrapped(paragraph: str) -> list[str]:
    """A line goes on if the next one's first word had no room in it."""
    lines, before = list[str](), ""
    for line in paragraph.splitlines():
        if lines and len(f"{before} {line.partition(' ')[0]}") > WIDTH:
            lines[-1] += f" {line}"
        else:
            lines.append(line)
        before = line
    return lines
