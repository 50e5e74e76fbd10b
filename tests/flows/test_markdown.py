"""Users' text stays text. `test_report.py` reads it in MLflow's own renderer."""

import html

from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from outsample_flows.tracking.markdown import blocks, escaped

PIECES = [*"a1 \n\\`*_[]()<>&#|~@:.-+=!;", "http://", "www.", "amp;", "```"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES)).map(lambda pieces: "".join(pieces)))
@example("12. a")
@example("_a_ ![b](c) <img src=x>")
def test_escaped_text_is_shown_as_it_was_written(text):
    shown = MarkdownIt().enable(["table", "strikethrough"]).render(escaped(text))
    shown = shown.removeprefix("<p>").removesuffix("</p>\n")
    assert "<" not in shown
    assert html.unescape(shown) == " ".join(text.split())


def test_paragraphs_flow_again_while_lines_and_tables_stay():
    wrapped = f"{'word ' * 15}end\nof squared_error."
    assert blocks(f"\n{wrapped}\n\nOne.\nTwo.\n\nLoss\n  a ```  1") == [
        wrapped.replace("\n", " "),
        "One.\nTwo.",
        "````\nLoss\n  a ```  1\n````",
    ]
