"""Photograph the explorer for the README and docs/explorer.md: python docs/images/make.py"""

import io
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image
from playwright.sync_api import Locator, Page, expect, sync_playwright


def photograph(page: Page, last: Locator, name: str) -> None:
    """From the top of the page to the end of `last`, in 256 colours to keep the file small."""
    page.mouse.move(0, 0)
    box = last.bounding_box()
    clip = {"x": 0, "y": 0, "width": page.viewport_size["width"]}
    clip["height"] = box["y"] + box["height"] + 12
    picture = Image.open(io.BytesIO(page.screenshot(clip=clip, animations="disabled")))
    small = picture.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
    small.save(Path(__file__).with_name(name), optimize=True)


def made_up_runs() -> dict:
    """A sheet of 40 reactions, as an upload. Heat helps one ligand most, and costs purity."""
    rng = np.random.default_rng(0)
    levels = {
        "ligand": ["XPhos", "SPhos", "dppf"],
        "temperature": [40, 60, 80, 100],
        "catalyst": [1, 2, 3, 4, 5],
        "stirring": [200, 400, 600],
    }
    runs = pd.DataFrame({name: rng.choice(own, 40) for name, own in levels.items()})
    slope = runs["ligand"].map({"XPhos": 0.3, "SPhos": 0.7, "dppf": 0.05})
    runs["yield"] = (
        slope * runs["temperature"] + 4 * runs["catalyst"] + rng.normal(0, 2, 40)
    ).round()
    runs["purity"] = (101.4 - 0.05 * runs["temperature"] + rng.normal(0, 0.15, 40)).round(1)
    return {"name": "runs.csv", "mimeType": "text/csv", "buffer": runs.to_csv(index=False).encode()}


def main(page: Page) -> None:
    expect(page.locator(".comparison tbody tr")).to_have_count(6)
    photograph(page, page.locator(".gates"), "gates.png")

    page.get_by_role("tab", name="Network").click()
    page.get_by_role("group", name="class").get_by_title("malignant").click()
    expect(page.get_by_text("Moved most")).to_be_visible()
    expect(page.locator(".busy")).to_have_count(0)
    photograph(page, page.locator(".marginal").nth(2), "network.png")

    page.get_by_role("tab", name="Run").click()
    expect(page.get_by_text(re.compile("^It (ran|reached|converged)"))).to_have_count(2)
    page.get_by_label("Generation", exact=True).fill("8")
    photograph(page, page.locator(".card", has=page.locator(".structures")), "run.png")

    page.locator("input[type=file]").set_input_files(made_up_runs())
    expect(page.locator(".source b")).to_have_text("runs.csv")
    page.get_by_label("purity", exact=True).select_option(label="to keep in limits")
    page.get_by_label("The limit of purity").fill(">= 97")
    page.keyboard.press("Enter")
    page.get_by_label("yield", exact=True).select_option(label="to maximise")
    page.get_by_label("How many").fill("3")
    page.get_by_role("button", name="Suggest").click()
    expect(page.locator(".suggestions tbody tr")).to_have_count(3)
    expect(page.locator(".campaign .columns .chart svg").first).to_be_visible()
    photograph(page, page.locator(".campaign .columns").first, "campaign.png")


if __name__ == "__main__":
    expect.set_options(timeout=120_000)
    command = [sys.executable, "-m", "eda", "explore", "--no-browser"]
    with (
        TemporaryDirectory() as state,  # so that no choices are recalled, or left behind
        subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=os.environ | {"XDG_STATE_HOME": state}
        ) as server,
    ):
        try:
            with sync_playwright() as driver:
                browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
                size = {"width": 1380, "height": 1700}
                page = browser.new_page(viewport=size, device_scale_factor=1.5)
                page.goto(re.findall(r"http://\S+", server.stdout.readline())[0])
                main(page)
        finally:
            server.send_signal(signal.SIGINT)
