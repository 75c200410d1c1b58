"""Draws docs/speed.svg from the first table of docs/performance.md: python3 bench/chart.py"""

import math
from html import escape
from itertools import takewhile
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
ROW, LABELS, DECADE, TOP = 17, 330, 120, 44
ONE = LABELS + 25  # where a ratio of 1 lies


def races() -> list[tuple[float, str, str]]:
    """The ratio, workload and peer of each row."""
    lines = (DOCS / "performance.md").read_text(encoding="utf-8").splitlines()
    first = next(i for i, line in enumerate(lines) if line.startswith("| Workload")) + 2
    rows = [[cell.strip(" *") for cell in line.split("|")[1:]] for line in takewhile(bool, lines[first:])]
    return sorted(((float(row[4].replace(",", "")), row[0], row[1]) for row in rows), reverse=True)


def x_of(ratio: float) -> float:
    return round(ONE + DECADE * math.log10(ratio), 1)


def main() -> None:
    rows = races()
    width, height = round(x_of(rows[0][0])) + 110, TOP + ROW * len(rows) + 10
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="11">',
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        f'<text x="{ONE}" y="16" font-weight="bold">Times the speed of the fastest peer, on a log scale</text>',
    ]
    for power in range(int(math.log10(rows[0][0])) + 1):
        x = x_of(10**power)
        parts.append(f'<path d="M{x} {TOP - 6}V{height - 6}" stroke="#ddd"/>')
        parts.append(f'<text x="{x}" y="{TOP - 10}" text-anchor="middle" fill="#666">{10**power:,}x</text>')
    for i, (ratio, workload, peer) in enumerate(rows):
        y, end, colour = TOP + ROW * i + ROW // 2, x_of(ratio), "#2a6fb0" if ratio >= 1 else "#c8372d"
        parts.append(f'<text x="{LABELS}" y="{y + 4}" text-anchor="end">{escape(workload)}</text>')
        parts.append(f'<path d="M{ONE} {y}H{end}" stroke="{colour}" stroke-width="11"/>')
        parts.append(f'<text x="{max(end, ONE) + 5}" y="{y + 4}" fill="{colour}">{ratio:,g}x {escape(peer)}</text>')
    (DOCS / "speed.svg").write_text("\n".join([*parts, "</svg>\n"]), encoding="utf-8")


if __name__ == "__main__":
    main()
