"""Drives the report's pages in a browser. Usage: browser.py PROGRAM DIRECTORY BROWSER"""

import csv
import pathlib
import shutil
import sys

from playwright.sync_api import FloatRect, Page, expect, sync_playwright

directory, command = pathlib.Path(sys.argv[2]), sys.argv[3]
IDLE, SCHEDULING = [233, 234, 237], [176, 182, 194]
EVERYTHING = "warps 0 to 3, 0 µs to 1.000 ms"
WIDTH, HEIGHT, DENSITY = 900, 420, 2


def box(page: Page, selector: str) -> FloatRect:
    found = page.locator(selector).bounding_box()
    assert found, f"{selector} is hidden"
    return found


def settle(page: Page) -> None:
    page.evaluate("async () => { for (const _ of [1, 2]) await new Promise(requestAnimationFrame); }")


def offset(page: Page, x: float, y: float) -> tuple[float, float]:
    """The point of the canvas at a place in the plot, from 0 to 1 each way."""
    canvas = box(page, "#timeline")
    return 64 + x * (canvas["width"] - 100), 20 + y * (canvas["height"] - 48)


def point_at(page: Page, x: float, y: float) -> None:
    page.evaluate("document.getElementById('timeline').scrollIntoView({ block: 'end' })")
    settle(page)
    canvas, (left, top) = box(page, "#timeline"), offset(page, x, y)
    page.mouse.move(round(canvas["x"] + left), round(canvas["y"] + top))


def pixel(page: Page, x: float, y: float) -> list[int]:
    settle(page)
    read = "([x, y]) => [...document.getElementById('timeline').getContext('2d').getImageData(x, y, 1, 1).data]"
    return list(page.evaluate(read, [DENSITY * at for at in offset(page, x, y)])[:3])


def expect_tooltip(page: Page, x: float, y: float, *parts: str) -> None:
    point_at(page, x, y)
    expect(page.locator("#tooltip")).to_be_visible()
    for part in parts:
        expect(page.locator("#tooltip")).to_contain_text(part)
    tip = box(page, "#tooltip")
    assert 0 <= tip["x"] <= WIDTH - tip["width"] and 0 <= tip["y"] <= HEIGHT - tip["height"], tip


def check_keys_need_no_click(page: Page) -> None:
    page.keyboard.press("+")
    expect(page.locator("#shown")).to_contain_text("250 µs to 750 µs")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#shown")).to_contain_text("350 µs to 850 µs")
    point_at(page, 0.5, 0.5)
    page.keyboard.press("PageUp")
    expect(page.locator("#shown")).to_contain_text("warps 1 to 2")
    page.keyboard.press("0")
    expect(page.locator("#shown")).to_have_text(EVERYTHING)


def check_causes(page: Page) -> None:
    expect(page.locator("#causes li strong").first).to_have_text("tail")
    expect(page.locator("#heading")).to_contain_text("</script><img src=x")
    expect(page.locator("#causes code").first).to_contain_text("</script><img src=x")
    expect(page.locator("#limits")).to_contain_text("the critical path 40.0 µs")
    expect(page.locator("#limits code").first).to_contain_text("</script><img src=x")
    expect(page.locator("#causes")).not_to_contain_text("`")
    expect(page.locator("img, #warnings:visible, #extract:visible")).to_have_count(0)
    assert box(page, "#causes")["y"] < box(page, "#timeline")["y"]
    link = page.locator("#causes a").first
    expect(link).to_have_text("see 192 µs to 1.000 ms")
    page.keyboard.press("+")
    page.keyboard.press("+")
    expect(page.locator("#shown")).to_contain_text("375 µs to 625 µs")
    link.click()
    expect(page.locator("#shown")).to_have_text(EVERYTHING)
    expect(page.locator("#timeline")).to_be_in_viewport(ratio=0.99)
    assert pixel(page, 0.5, -3.5 / (box(page, "#timeline")["height"] - 48)) == [205, 50, 40]


def check_hover(page: Page) -> None:
    with open(directory / "earlier_runs/3/task_execution_intervals.csv") as file:
        row = [row for row in csv.DictReader(file) if row["warp_id"] == "1"][10]
    in_file = f"start_ns {row['start_ns']}, end_ns {row['end_ns']}"
    expect_tooltip(page, 0.107, 0.4, "warp 1, SM 1", "leaf", "102.10 µs to 112.00 µs (9.90 µs)", in_file)
    expect_tooltip(page, 0.107, 0.4, "batch of 32", "start, popped, queue 0")
    expect_tooltip(page, 0.603, 0.1, "warp 0", "</script><img src=x", "batch of 1", "resume")
    expect_tooltip(page, 0.107, 0.98, "warp 3", "leaf")
    expect_tooltip(page, 0.99, 0.98, "warp 3", "idle")
    expect(page.locator("#tooltip")).not_to_contain_text("scheduling")


def check_colours(page: Page) -> None:
    assert page.evaluate("document.getElementById('timeline').width") == DENSITY * box(page, "#timeline")["width"]
    assert pixel(page, 0.6, 0.9) == IDLE and pixel(page, 0.3, 0.9) == IDLE
    by_batch = pixel(page, 0.603, 0.1)
    page.select_option("#color", "function")
    assert pixel(page, 0.603, 0.1) not in (by_batch, IDLE)
    expect(page.locator("#legend")).not_to_contain_text("merged")


def check_zoom(page: Page) -> None:
    shown = page.locator("#shown")
    point_at(page, 0, 0.9)
    page.mouse.wheel(0, -400)
    expect(shown).to_contain_text("0 µs to 500 µs")
    assert pixel(page, 0.3, 0.9) != IDLE
    point_at(page, 0.75, 0.9)
    page.mouse.down()
    point_at(page, 0.25, 0.9)
    page.mouse.up()
    expect(shown).to_contain_text("250 µs to 750 µs")
    page.click("#reset")
    expect(shown).to_have_text(EVERYTHING)


def check_the_wheel_scrolls_once_all_is_shown(page: Page) -> None:
    point_at(page, 0.5, 0.5)
    expect(page.locator("#summary")).not_to_be_in_viewport()
    page.mouse.wheel(0, 600)
    expect(page.locator("#summary")).to_be_in_viewport()


def check_extract(page: Page) -> None:
    expect(page.locator("#extract")).to_be_in_viewport()
    expect(page.locator("#extract")).to_contain_text("2 of 4 warps, 0 ns to 100.0 µs of 1.000 ms")
    expect(page.locator("#causes li").first).to_contain_text("outside this extract")
    # Warp 1 schedules from 52.0 to 52.1 µs.
    page.evaluate("show({ time: [51950, 52150] })")
    expect_tooltip(page, 0.5, 0.25, "warp 1", "scheduling")
    expect(page.locator("#tooltip")).not_to_contain_text("idle")
    assert pixel(page, 0.5, 0.25) == SCHEDULING


def check_dropped(page: Page) -> None:
    expect_tooltip(page, 0.6, 0.1, "not recorded (148 intervals dropped)", "executing 98.0%")
    red, green, blue = pixel(page, 0.6, 0.1)
    assert green < min(red, blue)
    expect(page.locator("#merged")).to_be_hidden()


def check_dense(page: Page) -> None:
    expect(page.locator("#merged")).to_be_visible()
    expect(page.locator("#legend")).to_contain_text("merged intervals")
    expect_tooltip(page, 0.5, 0.51, "merged intervals", "mean batch 32")


def check_aborted_with_a_long_name(page: Page) -> None:
    expect(page.locator("#warnings")).to_be_in_viewport(ratio=0.99)
    expect(page.locator("#warnings")).to_contain_text("aborted (timed out)")
    page.select_option("#color", "function")
    expect_tooltip(page, 0.603, 0.1, "a_long_path::", "batch of 1")
    assert box(page, "#legend")["height"] < 100
    assert page.evaluate("document.documentElement.scrollWidth") <= WIDTH


def check_gtap(page: Page) -> None:
    expect_tooltip(page, 0.6, 0.9, "cannot tell idle from scheduling")
    expect(page.locator("#legend")).to_contain_text("not executing")


CHECKS = [
    ("whole", check_keys_need_no_click),
    ("whole", check_causes),
    ("whole", check_hover),
    ("whole", check_colours),
    ("whole", check_zoom),
    ("whole", check_the_wheel_scrolls_once_all_is_shown),
    ("extract", check_extract),
    ("dropped", check_dropped),
    ("dense", check_dense),
    ("aborted", check_aborted_with_a_long_name),
    ("gtap", check_gtap),
]

path = shutil.which(command) or sys.exit(f"{command} is not on PATH")
expect.set_options(timeout=30_000)
with sync_playwright() as playwright:
    if command == "chromium":
        browser = playwright.chromium.launch(executable_path=path)
    else:
        # This channel drives an ordinary Firefox, in place of Playwright's patched one.
        browser = playwright.firefox.launch(executable_path=path, channel="moz-firefox")
    context = browser.new_context(
        offline=True, viewport={"width": WIDTH, "height": HEIGHT}, device_scale_factor=DENSITY
    )
    problems: list[object] = []
    context.on("weberror", lambda error: problems.append(error.error))
    context.on("dialog", lambda dialog: problems.append(dialog.message))
    context.on("console", lambda message: problems.append(message) if message.type == "error" else None)
    context.on("request", lambda request: None if request.is_navigation_request() else problems.append(request))
    for name, check in CHECKS:
        with context.new_page() as page:
            page.goto((directory / f"{name}.html").as_uri())
            # The page draws in its first frame, which on a busy machine comes after it has loaded.
            expect(page.locator("#shown")).not_to_be_empty()
            settle(page)
            check(page)
        assert not problems, problems
    browser.close()
print("checked")
