"""The first look at a page's data: one source's structure and the menu of all, in under 2,000 characters."""

from collections.abc import Sequence
from typing import NamedTuple

from portside.data.shape import Shape, listed
from portside.data.sources import Source, parse_pages
from portside.data.values import cut

MAX_OVERVIEW_CHARS = 1990
# What the structure may take however long the menu is.
_STRUCTURE_CHARS = 950
# A long menu shows only the ends of its paths, which `api` finds as well.
_PATH_WIDTHS = (120, 60, 40, 30, 22)


class Overview(NamedTuple):
    content: str
    structure: str
    suggested_fields: list[str]


def overview(pages: Sequence[str], selected: Source, sources: Sequence[Source], left_out: int) -> Overview:
    shape = Shape(parse_pages(pages))
    paging = f", {len(pages)} pages joined" if len(pages) > 1 else ""
    heading = f"Structure of {cut(selected.path, 120)} ({size_label(selected.size)}{paging}):"
    skipped = f"; {left_out} static or tracking request(s) left out" if left_out else ""
    menu_heading = f"Sources ({len(sources)}; [] has an array{skipped}):"
    room = MAX_OVERVIEW_CHARS - len(heading) - len(menu_heading) - 4
    menus = [[_menu_line(source, sources, width) for source in sources] for width in _PATH_WIDTHS]
    structure = shape.describe(max(_STRUCTURE_CHARS, room - len("\n".join(menus[0]))))
    room -= len(structure)
    lines = next((menu for menu in menus if len("\n".join(menu)) <= room), menus[-1])
    content = "\n".join([heading, structure, "", menu_heading, listed(lines, "\n", room)])
    return Overview(content, structure, shape.suggested())


def size_label(size: int) -> str:
    if size < 1024:
        return f"{size}B"
    return f"{round(size / 1024)}KB" if size < 1024**2 else f"{size / 1024**2:.1f}MB"


def _menu_line(source: Source, sources: Sequence[Source], width: int) -> str:
    path = source.path if len(source.path) <= width else f"…{source.path[1 - width :]}"
    has_twin = "#" in source.path or any(other.path == f"{source.path}#2" for other in sources)
    detail = f" ({cut(source.parameters or source.host, width // 2)})" if has_twin and source.host else ""
    return f"{path}{detail} {size_label(source.size)}{' []' if source.has_array else ''}"
