"""Each chapter's figures as SVG, which scripts/refresh.py keeps in figures/.

A notebook stores pixels only, and building the book runs nothing. So `remember` and `export` are
called inside the kernel of a refresh, while the figures still exist.
"""

import hashlib
import io
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_MARKERS = 1500  # a denser cloud of points becomes pixels, or its file would be megabytes

_drawn: dict[str, "Figure"] = {}


def folder(chapter: Path) -> Path:
    return chapter.resolve().parents[1] / "figures" / chapter.stem


def credit(chapter: Path) -> str:
    number = chapter.stem.partition("-")[0]
    place = f", chapter {int(number)}" if number.isdigit() else ""
    return f"Confidence Calibration{place}. The calibkit authors, CC BY 4.0"


def remember() -> None:
    """From now on, keep each figure that is drawn as a PNG, under the PNG's digest."""
    from matplotlib.backend_bases import FigureCanvasBase

    original = FigureCanvasBase.print_figure

    def print_figure(canvas: FigureCanvasBase, target: Any, *args: Any, **options: Any) -> Any:
        result = original(canvas, target, *args, **options)
        if isinstance(target, io.BytesIO):
            _drawn[hashlib.sha256(target.getvalue()).hexdigest()] = canvas.figure
        return result

    FigureCanvasBase.print_figure = print_figure  # type: ignore[method-assign,assignment]


def export(names: dict[str, str], line: str, target: str) -> None:
    """Save the figures with these names and digests, each over a line of credit."""
    import matplotlib

    for name, digest in names.items():
        if (figure := _drawn.get(digest)) is None:  # a picture that matplotlib did not draw
            continue
        figure.draw_without_rendering()
        figure.set_layout_engine("none")
        for axes in figure.axes:
            for cloud in axes.collections:
                if len(cloud.get_offsets()) > MOST_MARKERS:  # type: ignore[arg-type]
                    cloud.set_rasterized(True)
        box = figure.get_tightbbox()  # in inches
        x, y = (box.x1, box.y0 - 0.08) / figure.get_size_inches()
        text = figure.text(x, y, line, ha="right", va="top", size=7, color="#555555")
        # No date and fixed ids, so that the file changes only when the figure does.
        metadata = {"Date": None, "Identifier": digest, "Rights": line, "Title": name}
        with matplotlib.rc_context({"svg.hashsalt": name}):
            path = Path(target, f"{name}.svg")
            figure.savefig(path, bbox_inches="tight", dpi=200, metadata=metadata)
        text.remove()


def replace(chapter: Path, exported: Path) -> None:
    """Make the exported files the chapter's only ones."""
    shutil.rmtree(folder(chapter), ignore_errors=True)
    if any(exported.iterdir()):
        shutil.copytree(exported, folder(chapter))


def is_current(chapter: Path, name: str, digest: str) -> bool:
    """Whether a figure's file exists, and was made with the picture that the notebook stores."""
    svg = folder(chapter) / f"{name}.svg"
    return svg.exists() and digest in svg.read_text(encoding="utf-8")
