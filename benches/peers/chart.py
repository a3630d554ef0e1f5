#!/usr/bin/env python3
"""Draws the manual's chart from the output of `run`: chart.py < output > performance.svg"""

import re
import sys
from html import escape

TABLES: list[str] = ["crowd, calm", "crowd, churn", "skirmish", "dormant"]
LABEL, BAR, ROW = 150, 420, 20


def rows(output: str, table: str) -> list[tuple[str, float]]:
    found = re.search(rf"^{table}, 100000 entities\n.*\n((?:  .+\n)+)", output, re.MULTILINE)
    if not found:
        sys.exit(f"the input has no table `{table}`: pass the whole output of `run`")
    lines = (line.rsplit(maxsplit=3) for line in found[1].splitlines())
    return [(name.strip(), float(ns)) for name, ns, _, _ in lines]


def main() -> None:
    output = sys.stdin.read()
    shapes: list[str] = ['<text x="10" y="22">ns for each entity and frame, 100,000 entities. Each group has its own scale.</text>']
    y = 30
    for table in TABLES:
        y += ROW + 8
        shapes.append(f'<text x="10" y="{y}" font-weight="bold">{table}</text>')
        times = rows(output, table)
        longest = max(ns for _, ns in times)
        for name, ns in times:
            y += ROW
            width = round(BAR * ns / longest)
            fill = "#d9730d" if name.startswith("Detent") else "#8a94a6"
            shapes.append(f'<text x="{LABEL}" y="{y}" text-anchor="end">{escape(name)}</text>')
            shapes.append(f'<rect x="{LABEL + 8}" y="{y - 12}" width="{width}" height="15" fill="{fill}"/>')
            shapes.append(f'<text x="{LABEL + 14 + width}" y="{y}">{ns:.1f}</text>')
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="640" height="{y + 16}" font-family="sans-serif" font-size="13">')
    print('<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
