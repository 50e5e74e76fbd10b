"""A Griffe extension that prepares the docstrings for the API reference."""

import re
from typing import Any

import griffe

DOCTEST = re.compile(r"^>>> .*(\n.+)*", re.MULTILINE)


class Prepared(griffe.Extension):
    def on_object(self, *, obj: griffe.Object, **_: Any) -> None:
        if not obj.docstring:
            return
        if any(
            d.callable_path.endswith(".documented") for d in getattr(obj, "decorators", None) or ()
        ):
            # An estimator's docstring is completed on import. Its defaults would show as types.
            obj.docstring.value = re.sub(
                r" : default=.*", "", griffe.dynamic_import(obj.path).__doc__
            )
        else:
            obj.docstring.value = DOCTEST.sub(r"```pycon\n\g<0>\n```", obj.docstring.value)
