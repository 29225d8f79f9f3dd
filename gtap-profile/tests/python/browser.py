"""Drives the report's pages in Chromium. Usage: browser.py PROGRAM DIRECTORY"""

import pathlib
import shutil
import sys

from playwright.sync_api import expect, sync_playwright

directory = pathlib.Path(sys.argv[2])
IDLE = [233, 234, 237]


def offset(page, x, y):
    """The point of the canvas at a place in the plot, from 0 to 1 each way."""
    box = page.locator("#timeline").bounding_box()
    return 64 + x * (box["width"] - 100), 8 + y * (box["height"] - 36)


def point_at(page, x, y):
    box = page.locator("#timeline").bounding_box()
    left, top = offset(page, x, y)
    page.mouse.move(box["x"] + left, box["y"] + top)


def pixel(page, x, y):
    return page.evaluate(
        """async ([x, y]) => {
            await new Promise(requestAnimationFrame);
            const context = document.getElementById("timeline").getContext("2d");
            return [...context.getImageData(x, y, 1, 1).data].slice(0, 3);
        }""",
        offset(page, x, y),
    )


def expect_tooltip(page, x, y, *parts):
    point_at(page, x, y)
    expect(page.locator("#tooltip")).to_be_visible()
    for part in parts:
        expect(page.locator("#tooltip")).to_contain_text(part)


def check_whole(page):
    expect(page.locator("#causes li strong").first).to_have_text("tail")
    expect(page.locator("#heading")).to_contain_text("</script><img src=x")
    expect_tooltip(page, 0.105, 0.4, "warp 1, SM 1", "leaf", "9.90 µs", "batch of 32", "start, popped, queue 0")
    expect_tooltip(page, 0.6, 0.1, "warp 0", "</script><img src=x", "batch of 1", "resume")
    expect_tooltip(page, 0.6, 0.9, "warp 3", "idle")
    assert page.locator("img").count() == 0
    assert pixel(page, 0.6, 0.9) == IDLE and pixel(page, 0.3, 0.9) == IDLE
    by_batch = pixel(page, 0.603, 0.1)
    page.select_option("#color", "function")
    assert pixel(page, 0.603, 0.1) not in (by_batch, IDLE)


def check_zoom(page):
    shown, everything = page.locator("#shown"), "warps 0 to 3, 0 µs to 1.000 ms"
    expect(shown).to_have_text(everything)
    point_at(page, 0, 0.9)
    page.mouse.wheel(0, -200)
    expect(shown).to_contain_text("0 µs to 500 µs")
    assert pixel(page, 0.3, 0.9) != IDLE
    point_at(page, 0.7, 0.9)
    page.mouse.down()
    point_at(page, 0.2, 0.9)
    page.mouse.up()
    expect(shown).to_contain_text("250 µs to 750 µs")
    page.keyboard.press("PageUp")
    expect(shown).to_contain_text("warps 1 to 2")
    page.click("#reset")
    expect(shown).to_have_text(everything)


def check_dropped(page):
    expect_tooltip(page, 0.6, 0.1, "not recorded (148 intervals dropped)", "executing 98.0%")
    red, green, blue = pixel(page, 0.6, 0.1)
    assert green < min(red, blue)
    expect(page.locator("#merged")).to_be_hidden()


def check_dense(page):
    expect(page.locator("#merged")).to_be_visible()
    expect_tooltip(page, 0.5, 0.51, "intervals from", "mean batch 32")


chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH")
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=chromium)
    page = browser.new_context(offline=True).new_page()
    problems, requests = [], []
    page.on("pageerror", problems.append)
    page.on("dialog", problems.append)
    page.on("console", lambda message: message.type == "error" and problems.append(message))
    page.on("request", lambda request: requests.append(request.url))
    pages = {"whole": [check_whole, check_zoom], "dropped": [check_dropped], "dense": [check_dense]}
    for name, checks in pages.items():
        page.goto((directory / f"{name}.html").as_uri())
        for check in checks:
            check(page)
    assert not problems, problems
    assert len(requests) == len(pages), requests
    browser.close()
print("checked")
