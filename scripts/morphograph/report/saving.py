"""Figures as SVG, in half the time of `savefig`, which draws each twice and typesets its text to measure it."""

from pathlib import Path
from typing import Any

from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

from morphograph.report.lettering import DESCENT, HEIGHT, POINTS_PER_INCH, text_points

# Of the parts that are drawn as pixels.
IMAGE_DPI = 160


class _Renderer(RendererSVG):
    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> tuple[float, float, float]:
        if ismath:
            return super().get_text_width_height_descent(s, prop, ismath)
        size = prop.get_size_in_points()
        return text_points(s, size, prop.get_weight()), HEIGHT * size, DESCENT * size


class _Canvas(FigureCanvasSVG):
    """Lays a figure out with the renderer that then draws it."""

    def __init__(self, figure: Figure, renderer: Any) -> None:
        super().__init__(figure)
        self._renderer = renderer

    def get_renderer(self) -> Any:
        return self._renderer


def save_svg(figure: Figure, path: Path) -> None:
    """Lay out and draw in one pass."""
    width, height = figure.get_size_inches()
    figure.set_dpi(POINTS_PER_INCH)
    with path.open("w", encoding="utf-8") as file:
        vector = _Renderer(
            width * POINTS_PER_INCH, height * POINTS_PER_INCH, file, image_dpi=IMAGE_DPI, metadata={"Date": None}
        )
        renderer: Any = MixedModeRenderer(figure, width, height, IMAGE_DPI, vector)
        figure.set_canvas(_Canvas(figure, renderer))
        figure.draw(renderer)
        renderer.finalize()
