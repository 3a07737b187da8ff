"""Retakes the pictures of the pages in docs/images, from a demo of its own. They show sample data and no photo.

python -m benchmarks.web_screenshots
"""

import io
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Page

from tests.support.chromium import launcher
from tests.support.harness import eventually

IMAGES = Path(__file__).parents[1] / "docs" / "images"
DESKTOP, PHONE = {"width": 1440, "height": 900}, {"width": 390, "height": 800}
TALL = DESKTOP | {"height": 1_120}
WATCHLIST = """localStorage["isyarat.watchlist"] = '["BBCA", "GOTO", "TLKM"]'"""
MID_WORD = """() => document.getElementById("sentence").textContent.startsWith("APAKA")
  && document.querySelector("#reading:not([hidden], .written)")?.textContent.trim() == "B"
  && parseFloat(getComputedStyle(document.getElementById("progress")).strokeDashoffset) < 0.75"""
# Holds the kiosk as it is, since a picture takes longer than a letter.
FREEZE = """() => {
  const main = document.querySelector("main"), copy = main.cloneNode(true);
  copy.querySelector("canvas").getContext("2d").drawImage(main.querySelector("canvas"), 0, 0);
  const { strokeDashoffset } = getComputedStyle(main.querySelector("#progress"));
  copy.querySelector("#progress").style.strokeDashoffset = strokeDashoffset;
  main.hidden = true;
  main.after(copy);
  return true;
}"""


def open_page(browser: Browser, url: str, size: dict[str, int], **options: str) -> Page:
    page = browser.new_page(
        viewport=size, device_scale_factor=1.5, reduced_motion="reduce", **{"locale": "en-GB"} | options
    )
    page.set_default_timeout(120_000)
    page.add_init_script(WATCHLIST)
    page.goto(url)
    return page


def take(page: Page) -> Image.Image:
    with page.context:
        return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def save(name: str, *pictures: Image.Image) -> None:
    gap = 24
    sheet = Image.new("RGB", (sum(one.width + gap for one in pictures) - gap, pictures[0].height), "#d9dae6")
    for place, picture in enumerate(pictures):
        sheet.paste(picture, (place * (picture.width + gap), 0))
    small = sheet.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)
    small.save(IMAGES / f"{name}.png", optimize=True)
    print(f"docs/images/{name}.png: {(IMAGES / f'{name}.png').stat().st_size // 1000} kB")


def market(browser: Browser, url: str, size: dict[str, int], **options: str) -> Image.Image:
    page = open_page(browser, url, size, **options)
    page.wait_for_selector("#state.on")
    page.wait_for_selector(".alert")
    if size is TALL:
        page.evaluate("document.getElementById('trial').requestSubmit()")
    page.wait_for_timeout(1_000)
    return take(page)


def kiosk(browser: Browser, url: str, size: dict[str, int], desk: Page | None = None) -> Image.Image:
    page = open_page(browser, url, size)
    if desk:
        page.wait_for_function("() => document.getElementById('sentence').textContent.startsWith('A')")
        desk.locator("[data-camera=sample-1]").get_by_role("textbox").fill("Halo! Ada yang bisa dibantu?")
        desk.keyboard.press("Enter")
    page.wait_for_function(f"() => ({MID_WORD})() && ({FREEZE})()")
    return take(page)


def take_all(browser: Browser, links: dict[str, str]) -> None:
    board, display = links["Market board"], links["Kiosk on a sample camera"]
    desk = open_page(browser, links["Operator's page"], {"width": 1440, "height": 540})
    save("kiosk", kiosk(browser, display, DESKTOP, desk))
    desk.locator("[data-camera=sample-1]").get_by_role("textbox").fill("Silakan ke loket 3")
    desk.keyboard.press("Enter")
    desk.wait_for_function(
        "() => document.querySelectorAll('.open .text').length == 3 && document.querySelector('.sent')"
    )
    save("operator", take(desk))
    save("board", market(browser, board, TALL))
    save("ticker", market(browser, f"{board}ticker/BBRI", DESKTOP, color_scheme="dark"))
    alphabet = open_page(browser, display, PHONE)
    alphabet.click("#chart")
    alphabet.wait_for_selector("figure.now")
    phones = [take(alphabet), kiosk(browser, display, PHONE)]
    save("board-and-kiosk-on-phones", market(browser, board, PHONE, locale="id-ID"), *reversed(phones))


def main() -> None:
    IMAGES.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile() as output, launcher() as launch:
        demo = subprocess.Popen([sys.executable, "-m", "isyarat", "demo", "--no-kafka"], stdout=output)
        try:
            printed = Path(output.name).read_text
            eventually(lambda: "#token=display" in printed())
            take_all(launch(), dict(re.findall(r"^ +(.+?)  +(http://\S+)$", printed(), re.MULTILINE)))
        finally:
            demo.terminate()
            demo.wait()


if __name__ == "__main__":
    main()
