"""Only the console's own page, at its own address, gets an answer."""

from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect


def ask(console, method, path, body=None, **headers):
    connection = HTTPConnection(urlsplit(console.address).netloc, timeout=60)
    try:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


@pytest.fixture
def stranger(console):
    """Another tab, whose requests may go anywhere."""
    return console.page.context.new_page()


def test_another_origin_cannot_approve_even_with_the_token(console, page, stranger, elsewhere):
    console.install()
    console.open("skills/greeter")
    shown = page.locator("#decision [type=hidden]").evaluate_all("all => all.map(one => one.outerHTML).join('')")
    form = f"""<form method=post enctype=multipart/form-data action="{console.address}skills/greeter/approve">
        {shown}<input name=script value=hello>
        <button>Send</button></form>"""
    for policy in ["origin", "no-referrer"]:
        elsewhere.html = f"<meta name=referrer content={policy}>{form}"
        stranger.goto(elsewhere.address)
        with stranger.expect_navigation() as navigation:
            stranger.get_by_role("button").click()
        assert navigation.value.status == 403
        assert console.statuses() == {"hello": "not_approved"}

    console.open()
    page.locator("main").evaluate("(main, html) => main.innerHTML = html", form)
    console.press("Send")
    assert console.statuses() == {"hello": "approved"}


def test_another_origin_cannot_read_or_frame_it(console, page, stranger, elsewhere):
    read = "address => fetch(address).then(response => response.text(), () => 'refused')"
    elsewhere.html = f'<iframe src="{console.address}"></iframe>'
    stranger.goto(elsewhere.address)
    assert stranger.evaluate(read, console.address) == "refused"
    assert "Add a skill" not in stranger.frames[1].content()
    console.open()
    assert "Add a skill" in page.evaluate(read, console.address)


def test_an_act_needs_an_origin(console):
    address = urlsplit(console.address)
    form = '--b\r\nContent-Disposition: form-data; name="name"\r\n\r\nmade\r\n--b--\r\n'
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert ask(console, "POST", address.path + "new", form, **headers)[0] == 403
    assert console.names() == []
    assert ask(console, "POST", address.path + "new", form, Origin=f"http://{address.netloc}", **headers)[0] == 200
    assert console.names() == ["made"]


def test_a_wrong_host_is_refused(console):
    address = urlsplit(console.address)
    for host in [f"rebound.example:{address.port}", f"localhost.example:{address.port}", "127.0.0.1", "127.0.0.1:1"]:
        assert ask(console, "GET", address.path, Host=host) == (403, "This is not the console's host name.")
    for host in [address.netloc, f"localhost:{address.port}"]:
        assert ask(console, "GET", address.path, Host=host)[0] == 200


def test_a_wrong_token_is_refused(console, stranger):
    root, token, _ = console.address.rsplit("/", 2)
    for path in ["", "log", "0" * 32 + "/", token[:-1] + "/", token + "0/"]:
        response = stranger.goto(f"{root}/{path}")
        assert response.status == 403
        assert token not in response.text()
        expect(stranger.locator("body")).to_contain_text("Open the address")
    assert stranger.goto(console.address).status == 200
