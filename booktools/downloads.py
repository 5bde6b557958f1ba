"""The files that the site offers, in its folder _downloads."""

import json
import re
import shutil
import zipfile
from pathlib import Path

from booktools import figures, outline
from calibkit.basics.atomic import atomic_write

FOLDER = "_downloads"
PDF, ZIP = "confidence-calibration.pdf", "confidence-calibration.zip"


def course_files(site: Path) -> list[Path]:
    return sorted([*site.glob(f"{FOLDER}/slides/*.*"), *site.glob(f"{FOLDER}/students/*.*")])


def vector_figures(chapter: Path) -> list[outline.Figure]:
    """The chapter's figures that a refresh has saved as SVG."""
    shown = outline.read(chapter).figures
    return [figure for figure in shown if figures.is_current(chapter, figure.name, figure.digest)]


def figure_file(chapter: Path, figure: outline.Figure, kind: str) -> str:
    """Its path in _downloads. The name starts with the chapter's number, so that it is unique."""
    return f"figures/{chapter.stem.partition('-')[0]}-{figure.name}.{kind}"


def copy_figures(root: Path, site: Path) -> None:
    (site / FOLDER / "figures").mkdir(parents=True, exist_ok=True)
    for chapter in root.glob("chapters/*.ipynb"):
        for figure in vector_figures(chapter):
            source = figures.folder(chapter) / f"{figure.name}.svg"
            shutil.copyfile(source, site / FOLDER / figure_file(chapter, figure, "svg"))


def write_twins(site: Path) -> None:
    """Give each notebook a script that saves it, for pages opened from disk: see book.js."""
    for path in site.rglob("*.ipynb"):
        arguments = json.dumps([path.name, path.read_bytes().decode()])
        Path(f"{path}.js").write_text(f"saveNotebook(...{arguments});\n", encoding="utf-8")


def size(path: Path) -> str:
    kilobytes = path.stat().st_size / 1000
    return f"{max(kilobytes, 1):.0f} kB" if kilobytes < 999 else f"{kilobytes / 1000:.1f} MB"


def add_sizes(site: Path) -> None:
    """Fill in the sizes on the page of downloads. The PDF and the ZIP are made after the page."""
    page = site / "chapters" / "downloads.html"
    filled = re.sub(
        r'(<small class="size" data-file="([^"]+)">)[^<]*',
        lambda room: room[1] + size(site / FOLDER / room[2]),
        page.read_text(encoding="utf-8"),
    )
    page.write_text(filled, encoding="utf-8")


def write_zip(root: Path, site: Path) -> None:
    """Everything in one file, with the wheel beside the notebooks that install it."""
    folder = site / FOLDER
    files = [*folder.glob(PDF), *course_files(site), *sorted(folder.glob("figures/*"))]
    names = {path: path.relative_to(folder) for path in files if path.suffix != ".js"}
    for path in [*folder.glob("*.whl"), *sorted(root.glob("chapters/*.ipynb"))]:
        names[path] = Path("students", path.name)
    names |= {path: Path(path.name) for path in root.glob("LICENSE*")}
    with atomic_write(folder / ZIP) as file, zipfile.ZipFile(file, "w") as archive:
        for path, name in names.items():
            method = zipfile.ZIP_STORED if path.suffix == ".whl" else zipfile.ZIP_DEFLATED
            archive.write(path, Path(Path(ZIP).stem, name), method)
