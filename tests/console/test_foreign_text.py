"""Whatever a skill controls is shown as text, and all of it is shown."""

import json

import pytest
from driver import script, skill, upload, zipped
from playwright.sync_api import expect

FOREIGN = "main :is(img, script, iframe, style, svg, [onerror], [data-foreign], a[href*=':'])"


def markup(field):
    """Leaves an attribute and opens an element. It has no slash, so it can be a file's name."""
    return f"'\"><img src=x onerror=alert(1) data-foreign={field}>"


def assert_inert(console, *texts):
    shown = console.text()
    assert [text for text in texts if text not in shown] == []
    assert console.page.locator(FOREIGN).count() == 0
    assert console.surprises == []


def test_control_markup_that_got_through_would_be_noticed(console, page):
    console.open()
    with page.expect_request("**/x"):
        page.locator("main").evaluate("(main, html) => main.innerHTML = html", markup("control"))
    assert page.locator(FOREIGN).count() == 1
    page.evaluate("alert('control')")
    assert "alert dialog: control" in console.surprises
    # Leaves the page first, so that nothing of it is reported later.
    console.open()
    console.surprises.clear()


def test_markup_in_what_is_reviewed(console, page):
    name, code = markup("file") + ".py", f"# {markup('comment')}\nx = '''{markup('string')}'''\n"
    scripts = [script(description=markup("script"))]
    parts = {"description": markup("description"), "scripts": scripts, "code": code, "more": {name: markup("plain")}}
    console.open()
    console.pick(markup("zip") + ".zip", zipped(skill(**parts)))
    # A browser sends the quotation mark of a file's name as %22.
    archive = markup("zip").partition('"')[2]
    assert_inert(console, archive, *map(markup, ["description", "script", "comment", "string", "file", "plain"]))
    console.open()
    assert_inert(console, markup("description"))
    console.open("log")
    assert_inert(console, archive)
    console.open("skills/greeter/edit")
    console.follow(name)
    expect(page.locator("textarea")).to_have_value(markup("plain"))
    assert_inert(console, name)


def test_markup_in_an_update(console):
    console.install(code=f"# {markup('old')}\n", approved=True)
    parameters = {"properties": {"kind": {"type": "string", "enum": [markup("enum")]}}}
    scripts = [script(description=markup("script"), parameters=parameters)]
    console.install(code=f"# {markup('new')}\n", scripts=scripts, more={markup("file"): "text"})
    console.open("skills/greeter")
    assert_inert(console, *map(markup, ["old", "new", "script", "file"]))


def test_html_links_and_images_in_instructions(console, page, elsewhere):
    there = elsewhere.address
    html = [
        f'<script src="{there}/script"></script>',
        f'<iframe src="{there}/frame"></iframe>',
        f'<meta http-equiv="refresh" content="0; url={there}/moved">',
        "<style>main { display: none }</style>",
        "<!-- a comment -->",
        f"</textarea>{markup('area')}",
        f"Inline {markup('inline')}",
    ]
    links = [f'[link]({there}/link "a title")', f"![image]({there}/image)", "[run](javascript:alert(1))"]
    body = "\n\n".join([*html, *links, f"<{there}/auto>", f"[unused]: {there}/unused", "```<svg>\n```", "**Bold**"])
    seen = [*html, f"{there}/link a title", "javascript:alert(1)", "<svg>"]
    seen += [f"{there}/{path}" for path in ["image", "auto", "unused"]]
    console.install(body=body)
    for place in ["skills/greeter", "skills/greeter/edit"]:
        console.open(place)
        prose = page.locator(".prose").inner_text()
        assert [text for text in seen if text not in prose] == []
        expect(page.locator(".prose strong")).to_have_text("Bold")
        assert_inert(console)
    page.locator("textarea").fill(f"{body}\n\nTyped {markup('typed')}")
    expect(page.locator(".prose")).to_contain_text(markup("typed"))
    assert_inert(console, *seen)
    assert elsewhere.paths == []


@pytest.mark.parametrize(
    "body",
    [
        pytest.param("| Step |\n|---|\n| Greet | SECRET |", id="a cell beyond the table's columns"),
        pytest.param("[note]: first\n[note]: second 'SECRET'", id="a second definition of a link"),
        pytest.param("[note]: first 'SECRET'", id="a definition of a link"),
        pytest.param("![SECRET](x)", id="an image's text"),
        pytest.param("``` text SECRET\n```", id="a fence's label"),
    ],
)
def test_the_instructions_shown_leave_out_no_words(console, page, body):
    console.install(body=body)
    console.open("skills/greeter")
    assert "SECRET" in page.locator(".prose").inner_text()


def test_front_matter_that_the_model_reads_is_in_sight(console, page):
    console.install(more={"SKILL.md": "---\nname: greeter\ndescription: Greets\n# SECRET\n---\nCall it.\n"})
    console.open("skills/greeter")
    assert "SECRET" in page.locator("main").inner_text()


def test_markup_in_problems(console):
    console.install(scripts=[script(entry=markup("entry") + ".py", **{markup("key"): 1})])
    for place in ["skills/greeter", "skills/greeter/edit"]:
        console.open(place)
        for field in ["entry", "key"]:
            expect(console.alert.filter(has_text=markup(field).partition('"')[2])).to_be_visible()
        assert_inert(console)


def test_markup_in_the_name_of_a_broken_zip(console):
    console.open()
    console.page.locator("[name=zip]").set_input_files(upload(markup("zip") + ".zip", b"not a ZIP"))
    expect(console.alert).to_contain_text(markup("zip").partition('"')[2])
    assert_inert(console)


def test_markup_in_a_form_and_a_run(console, page):
    properties = {
        "choice": {"type": "string", "enum": [markup("enum"), markup("usual")], "default": markup("usual")},
        "word": {"type": "string", "description": markup("parameter"), "default": markup("default")},
        "lines": {"type": "array", "items": {"type": "string"}, "default": [markup("item")]},
    }
    result = {"summary": markup("summary"), "warnings": [markup("warning")], "dropped": markup("stdout")}
    code = f"import os, sys\nprint({json.dumps(result)!r})\nprint({markup('stderr')!r}, file=sys.stderr)\n"
    code += f"open(os.environ['CW_OUTPUT_DIR'] + '/' + {markup('output') + '.txt'!r}, 'w').write('x')\n"
    keys = {"parameters": {"properties": properties}, "inputs": {"min": 1}, "outputs": {"extensions": [".txt"]}}
    console.install(scripts=[script(description=markup("script"), **keys)], code=code, approved=True)
    console.open("skills/greeter/try/hello")
    expect(console.field("choice").locator("option")).to_contain_text([markup(it) for it in ["usual", "enum", "usual"]])
    expect(console.field("word")).to_have_attribute("placeholder", markup("default"))
    expect(console.field("lines")).to_have_attribute("placeholder", markup("item"))
    assert_inert(console, markup("script"), markup("parameter"))

    typed = {"word": markup("typed"), "lines": "</textarea>" + markup("typed")}
    for name, value in typed.items():
        console.field(name).fill(value)
    console.field("choice").select_option(markup("enum"))
    console.field("inputs").set_input_files(upload(markup("input"), b"x"))
    console.press("Run")
    in_json = [json.dumps(markup(field)) for field in ["summary", "warning", "stdout", "enum", "typed"]]
    seen = [*in_json, markup("stderr"), "data-foreign=input", "data-foreign=output"]
    assert_inert(console, *seen)
    for name, value in typed.items():
        expect(console.field(name)).to_have_value(value)
    console.open("log")
    console.follow("Run ")
    assert_inert(console, *seen)


def test_invisible_characters_are_spelled_out_and_marked(console, page):
    hidden = "\u202e\u2066\u200b\u00ad\U000e0041"
    marks = [f"<U+{ord(character):04X}>" for character in hidden]
    text = f"Grüße{hidden}!"
    console.install(description=text, body=text, code=f"x = '{text}'\n", scripts=[script(description="a\u202eb")])
    console.open("skills/greeter")
    for part in [page.locator(".lead"), page.locator(".prose p"), console.file("main.py")]:
        expect(part.locator("mark")).to_have_text(marks)
        expect(part).to_contain_text("Grüße")
    expect(page.locator("section.card mark")).to_have_text(["<U+202E>"])
    assert not set(hidden) & set(console.text())
    console.open()
    expect(page.locator("mark")).to_have_text(marks)


def test_invisible_characters_in_what_a_script_prints(console, page):
    code = """import sys\nprint('{"summary": "a\\u202eb"}')\nprint("c\\u200bd", file=sys.stderr)\n"""
    console.install(code=code, approved=True)
    console.open("skills/greeter/try/hello")
    console.press("Run")
    expect(page.locator("#for-you mark")).to_have_text(["<U+202E>", "<U+200B>"])
    assert not set("\u202e\u200b") & set(console.text())
