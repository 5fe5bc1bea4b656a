"""`make picture`: runs the demo, and draws its upgrade, refusal and cure as an SVG for the README, less the waiting."""

import sys
import textwrap
from html import escape

from lab.processes import inherited, run

_COLUMNS = 118
_LINE_HEIGHT = 18
_COLOURS = {"==": "#79c0ff", "$ ": "#ffffff", "  +": "#7ee787", "  -": "#ff7b72", "PASS": "#7ee787", "FAIL": "#ff7b72"}
_PLAIN = "#adbac7"


def main() -> None:
    shown = run("sh", "-c", '"$0" -m lab.demo 2>&1', sys.executable, environment=inherited("PATH"))
    lines = shown[shown.index("== 2.") : shown.index("== What")].strip().splitlines()
    lines = [line for line in lines if ": waiting" not in line]
    rows = [
        (row, _colour(line))
        for line in lines
        for row in textwrap.wrap(line, _COLUMNS, subsequent_indent=" " * 6) or [""]
    ]
    width, height = _COLUMNS * 8 + 24, (len(rows) + 1) * _LINE_HEIGHT
    font = 'font-family="monospace" font-size="13"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" {font}>')
    print(f'<rect width="{width}" height="{height}" rx="8" fill="#1c2128"/>')
    for number, (row, colour) in enumerate(rows, start=1):
        if row:
            baseline = number * _LINE_HEIGHT + 4
            print(f'<text x="12" y="{baseline}" fill="{colour}" xml:space="preserve">{escape(row)}</text>')
    print("</svg>")


def _colour(line: str) -> str:
    if line.startswith("Application") and "Progressing" not in line:
        return _COLOURS["PASS" if line.endswith("Healthy") else "FAIL"]
    return next((colour for start, colour in _COLOURS.items() if line.startswith(start)), _PLAIN)


if __name__ == "__main__":
    main()
