"""LightGBM's `Booster` and `Dataset`, without the second that importing scikit-learn takes.

The package's `compat` imports scikit-learn and pandas, whose objects we never hand it. So its
folder is opened under another name, with both marked absent. `import lightgbm` is unaffected.
"""

import sys
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from outsample_plugins.hypotheses.openmp import imported

ALIAS = "outsample_lightgbm"


class _NothingInstalled(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return False if name.endswith("_INSTALLED") else type(name, (), {})


def _basic() -> Any:
    if "lightgbm" in sys.modules or (found := find_spec("lightgbm")) is None:
        return imported("lightgbm")
    package, compat = ModuleType(ALIAS), _NothingInstalled(f"{ALIAS}.compat")
    package.__path__ = list(found.submodule_search_locations or ())
    sys.modules |= {package.__name__: package, compat.__name__: compat}
    return imported(f"{ALIAS}.basic", "lightgbm")


_module = _basic()
Booster, Dataset = _module.Booster, _module.Dataset
