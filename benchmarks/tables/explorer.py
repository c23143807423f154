"""How soon the explorer's gate controls answer, in Chromium, from the event to the next frame.

    python -m benchmarks explorer mushrooms.csv

Every control is timed twice: while the held-out comparison is still being learned, and after it.
The peer is the library alone, fitting every gate to the same variables with no page or server.
"""

import argparse
import re
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from statistics import median

from playwright.sync_api import Page, expect, sync_playwright

import depnet
from depnet.learning.comparison import cpds_by_gate

# Presses a button or sets a menu to another entry, and waits until the answer has been painted.
CHANGE = """([control, turn]) => new Promise((resolve, reject) => {
  const began = performance.now();
  setTimeout(reject, 30000, new Error("the page did not answer"));
  const watcher = new MutationObserver(() => {
    watcher.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)));
  });
  watcher.observe(document.querySelector(".gates .question").parentNode, {childList: true});
  if (!control.options) return control.click();
  const others = [...control.options].filter((option) => !option.selected);
  others[turn % others.length].selected = true;
  control.dispatchEvent(new Event("change"));
})"""
CONTROLS = {
    "another variable": "[aria-label=Variable]",
    "a parent's state": ".parent select",
    "one more parent": "button:text-is('Add')",
}


def time_controls(page: Page, turn: int, times: dict[str, list[float]]) -> None:
    for name, selector in CONTROLS.items():
        times[name].append(page.evaluate(CHANGE, [page.query_selector(selector), turn]))


def main(path: str) -> None:
    command = [sys.executable, "-m", "eda", "explore", path, "--no-browser"]
    phases: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    families = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with sync_playwright() as driver:
                page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
                page.goto(re.findall(r"http://\S+", server.stdout.readline())[0])
                learning = page.get_by_text("Learning with")
                learning.wait_for()
                count = page.locator(CONTROLS["another variable"] + " option").count()
                turn = 0
                while learning.count():
                    time_controls(page, turn, phases["comparing"])
                    turn += 1
                    page.wait_for_timeout(300)
                expect(page.locator(".comparison")).to_be_visible()
                for turn in range(count):
                    time_controls(page, turn, phases["idle"])
                    parents = page.locator(".parent .field > span").all_inner_texts()[:-1]
                    families.append((page.input_value(CONTROLS["another variable"]), parents))
        finally:
            server.terminate()

    table, alone = depnet.read_table(path), []
    for variable, parents in [families[0], *families]:
        began = time.perf_counter()
        cpds_by_gate(table, variable, parents)
        alone.append(1000 * (time.perf_counter() - began))
    peer = median(alone[1:])
    print(f"The library alone refits every gate in {peer:.0f} ms.\n")
    print("| server | control | changes | median ms | worst ms | median / library |")
    print("|---|---|--:|--:|--:|--:|")
    for phase, controls in phases.items():
        for name, times in controls.items():
            figures = f"{median(times):.0f} | {max(times):.0f} | {median(times) / peer:.1f}"
            print(f"| {phase} | {name} | {len(times)} | {figures} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    main(parser.parse_args().table)
