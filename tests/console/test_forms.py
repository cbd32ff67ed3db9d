"""What holds for every form."""

from playwright.sync_api import expect


def test_a_slow_double_click_does_not_undo_its_first_half(console, page):
    console.install(approved=True)
    console.open("skills/greeter")
    console.press("Disable")
    box = page.get_by_role("button", name="Enable").bounding_box()
    page.mouse.move(box["x"] + 5, box["y"] + 5)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(page.locator("form[aria-busy]")).to_have_count(0)
    page.reload()
    expect(console.standing).to_have_text("disabled")
    console.press("Enable")
    expect(console.standing).not_to_have_text("disabled")


def test_a_message_appears_once_and_only_in_the_tab_that_acted(console, page):
    console.install()
    other = console.another_tab()
    console.open("skills/greeter/edit")
    console.press("Save")
    other.open("skills/greeter/edit")
    expect(console.status).to_have_text("Nothing has changed.")
    expect(other.status).to_have_count(0)
    page.reload()
    expect(console.status).to_have_count(0)
