"""The keyboard, contrast, and a narrow window."""

import pytest
from driver import CODE, script, skill, upload, zipped
from playwright.sync_api import expect

# Each text whose contrast with what lies behind it is below WCAG AA's 4.5.
FAINT = """() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (value) => (value /= 255) <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b);
  const behind = (element) => {
    const colour = channels(getComputedStyle(element).backgroundColor);
    return colour[3] === 0 ? behind(element.parentElement) : colour;
  };
  const faint = [];
  const judge = (element, text, part) => {
    const pair = [light(channels(getComputedStyle(element, part).color)), light(behind(element))];
    const ratio = (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
    if (ratio < 4.5) faint.push(`${ratio.toFixed(2)} ${part ?? element.localName}: ${text}`);
  };
  for (const element of document.querySelectorAll("body *")) {
    if (!element.checkVisibility()) continue;
    const text = [...element.childNodes].find((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
    if (text) judge(element, text.data);
    if (element.placeholder) judge(element, element.placeholder, "::placeholder");
  }
  return faint;
}"""


def tab_to(page, target):
    for _ in range(40):
        page.keyboard.press("Tab")
        if target.evaluate("it => it === document.activeElement"):
            ring = "it => getComputedStyle(it.closest('.drop') ?? it).outlineStyle"
            assert target.evaluate(ring) != "none"
            return
    pytest.fail(f"Tab never reaches {target}")


def test_add_and_approve_by_keyboard_alone(console, page):
    console.open()
    with page.expect_file_chooser() as chooser:
        tab_to(page, page.get_by_label("Drop a ZIP file"))
        page.keyboard.press("Space")
    with page.expect_navigation():
        chooser.value.set_files(upload("greeter.zip", zipped(skill())))
    tab_to(page, page.get_by_label("Run without confirmation"))
    page.keyboard.press("Space")
    tab_to(page, page.get_by_role("button", name="Approve"))
    page.keyboard.press("Enter")
    expect(console.standing).to_have_text("approved")
    assert "runs without confirmation" in console.text()


def tour(console):
    """Stops at each kind of page, with each kind of badge, notice and line of code."""
    parameters = {"properties": {"word": {"type": "string", "description": "Any word", "default": "usual"}}}
    console.install(scripts=[script(parameters=parameters)], approved=True)
    console.install("updated", approved=True)
    code = CODE.replace("Hello.", "Goodbye.") + "def f(): return 1  # one\n# \u202e\n"
    console.install("updated", code=code, scripts=[script(network="allowlist:rates.example")], body="[a](b) `c`")
    console.install("broken", scripts=[script(entry="absent.py")])
    for place in ["", "new", "connect", "skills/updated", "skills/broken", "skills/greeter/edit", "skills/greeter"]:
        console.open(place)
        yield place
    console.follow("Try it")
    yield "the form"
    console.press("Run")
    yield "a run"
    console.open("log")
    yield "log"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_enough_contrast(console, page, scheme):
    page.emulate_media(color_scheme=scheme)
    faint = {text: place for place in tour(console) for text in page.evaluate(FAINT)}
    red = page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")
    assert (red < 128) == (scheme == "dark")
    page.locator("h1").evaluate("it => it.style.color = getComputedStyle(document.body).backgroundColor")
    assert "1.00 h1: Log" in page.evaluate(FAINT)
    assert faint == {}


def test_no_page_is_wider_than_a_narrow_window(console, page):
    page.set_viewport_size({"width": 420, "height": 800})
    assert [place for place in tour(console) if page.evaluate("document.documentElement.scrollWidth") > 420] == []


def test_the_logo_loads(console, page):
    console.open()
    assert page.locator(".brand img").evaluate("it => it.naturalWidth") > 0
