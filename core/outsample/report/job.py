"""Drawing as a worker's job, which spares the driver Matplotlib."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from outsample.api import Chart

SECONDS_TO_HANG = 120.0


@dataclass(frozen=True)
class DrawingJob:
    """Gives each chart as SVG, and then the `stepped` one, if any."""

    charts: Sequence[Chart] = ()
    stepped: Chart | None = None

    needs = ()
    libraries = ("outsample.report.drawing", "matplotlib.backends.backend_svg")
    threads = 1

    def __call__(self, shared: Mapping[str, Any]) -> list[Markup]:
        from outsample.report.drawing import svg  # Matplotlib takes half a second to import

        pictures = [svg(chart) for chart in self.charts]
        return [*pictures, svg(self.stepped, stepped=True)] if self.stepped else pictures
