"""The README's chart: quality against time, as SVG."""

import math

WIDTH, HEIGHT = 640, 340
LEFT, RIGHT, TOP, BOTTOM = 64, 616, 44, 286
INK, GRID, OURS = "#3b4452", "#e3e7ec", "#0b6fd4"


def draw(points: dict[str, tuple[float, float]]) -> str:
    """Each name's median milliseconds and F1. The first is ours."""
    times, scores = zip(*points.values(), strict=True)
    fastest, slowest = math.log10(min(times) / 2), math.log10(max(times) * 3)
    lowest = math.floor(min(scores) * 20 - 0.5) / 20

    def x(ms: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (math.log10(ms) - fastest) / (slowest - fastest), 1)

    def y(f1: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (f1 - lowest) / (1 - lowest), 1)

    def text(left: float, top: float, words: str, anchor: str = "middle", style: str = "") -> str:
        return f'<text x="{left}" y="{top:.1f}" text-anchor="{anchor}" {style}>{words}</text>'

    parts = [f'<rect width="{WIDTH}" height="{HEIGHT}" rx="8" fill="#fff"/>']
    for ms in (step * 10**power for power in range(5) for step in (1, 3)):
        if LEFT <= x(ms) <= RIGHT:
            parts += [f'<path d="M{x(ms)} {TOP}V{BOTTOM}" stroke="{GRID}"/>', text(x(ms), BOTTOM + 18, f"{ms:,}")]
    for f1 in (step / 20 for step in range(round(lowest * 20), 21)):
        parts += [f'<path d="M{LEFT} {y(f1)}H{RIGHT}" stroke="{GRID}"/>', text(LEFT - 8, y(f1) + 4, f"{f1:.2f}", "end")]
    for position, (name, (ms, f1)) in enumerate(points.items()):
        colour = INK if position else OURS
        parts.append(f'<circle cx="{x(ms)}" cy="{y(f1)}" r="6" fill="{colour}"/>')
        # Ours is named below its dot and the peers above theirs, so that close neighbours stay apart.
        parts.append(text(x(ms), y(f1) + (-12 if position else 22), name, style=f'fill="{colour}" font-weight="600"'))
    parts.append(text(LEFT - 40, 26, "Article text of news pages, F1 (higher is better)", "start"))
    parts.append(text((LEFT + RIGHT) / 2, HEIGHT - 14, "Median milliseconds from URL to Markdown (log scale)"))
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}"'
    return "\n".join([f'{opening} font-family="sans-serif" font-size="13" fill="{INK}">', *parts, "</svg>\n"])
