"""Write the screenshots in docs/images, by driving the app through a real run on the built-in diabetes table.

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

SIZE = (112, 34)
# The keys that lead to each picture from the one before, and text that shows when it is there.
STEPS = [
    ("data", ["g", "j", "j"], "Press r to run."),
    ("verdict", ["r"], "[Verdict]"),
    ("importance", ["tab", "tab"], "[Compare]"),
    ("front", ["tab"], "[Formulas]"),
]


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


async def take(folder: Path) -> None:
    app = VarimpApp("diabetes")
    async with app.run_test(size=SIZE) as pilot:
        await settled(app, "[Columns]")
        for name, keys, text in STEPS:
            await pilot.press(*keys)
            (folder / f"{name}.svg").write_text(self_contained(await settled(app, text)), encoding="utf-8")
            print(folder / f"{name}.svg")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--output", type=Path, default=Path(__file__).parents[1] / "docs" / "images")
    folder = parser.parse_args().output
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"VARIMP_RUNS": f"{scratch}/runs", "XDG_CONFIG_HOME": scratch, "COLORTERM": "truecolor"}
        asyncio.run(take(folder))


if __name__ == "__main__":
    main()
