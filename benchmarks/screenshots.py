"""Write the screenshots in docs/images, by driving the app through real runs on two built-in tables.

    python benchmarks/screenshots.py

Takes about half a minute, with the kernels compiled.
"""

import argparse
import asyncio
import os
import re
import tempfile
from pathlib import Path

from varimp_tui.tui.app import VarimpApp

SIZE = (112, 38)
# For each table: its pictures, the keys that lead to each from the one before, and text that shows when it is there.
TOURS = {
    "newton-proxies": [(None, ["r"], "[Answer]"), ("measures", ["m"], "[Measures]")],
    "penguins": [
        ("data", ["g", "j", "j", "j", "j"], "Press r to run."),
        ("answer", ["r"], "[Answer]"),
        ("front", ["tab"] * 5, "[Formulas]"),
    ],
}


def self_contained(svg: str) -> str:
    """Without Rich's web fonts, so that viewing the picture fetches nothing."""
    svg = re.sub(r"@font-face \{.*?\}\s*|<!--.*?-->\s*", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code, monospace", '"DejaVu Sans Mono", Menlo, Consolas, monospace')
    return re.sub(r"terminal-\d+", "t", svg)


async def settled(app: VarimpApp, text: str) -> str:
    """The picture, once it shows `text` and has stopped changing."""
    last = ""
    async with asyncio.timeout(900):
        while (svg := app.export_screenshot(simplify=True)) != last or text not in svg.replace("&#160;", " "):
            last = svg
            await asyncio.sleep(1)
    return svg


async def tour(table: str, folder: Path) -> None:
    app = VarimpApp(table)
    async with app.run_test(size=SIZE) as pilot:
        await settled(app, "[Columns]")
        for name, keys, text in TOURS[table]:
            await pilot.press(*keys)
            svg = await settled(app, text)
            if name:
                (folder / f"{name}.svg").write_text(self_contained(svg), encoding="utf-8")
                print(folder / f"{name}.svg")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--output", type=Path, default=Path(__file__).parents[1] / "docs" / "images")
    folder = parser.parse_args().output
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"VARIMP_RUNS": f"{scratch}/runs", "XDG_CONFIG_HOME": scratch, "COLORTERM": "truecolor"}
        for table in TOURS:
            asyncio.run(tour(table, folder))


if __name__ == "__main__":
    main()
