"""Makes the requests of SKILL.md with the library that its parameter names."""

import json
import os
import urllib.request
from pathlib import Path
from typing import Optional

import httpx
import requests

Login = Optional[tuple[str, str]]


def by_urllib(url: str, headers: dict[str, str], login: Login) -> bytes:
    passwords = urllib.request.HTTPPasswordMgrWithPriorAuth()
    if login:
        passwords.add_password(None, url, *login, is_authenticated=True)
    opener = urllib.request.build_opener(urllib.request.HTTPBasicAuthHandler(passwords))
    return bytes(opener.open(urllib.request.Request(url, headers=headers)).read())


def by_requests(url: str, headers: dict[str, str], login: Login) -> bytes:
    return bytes(requests.get(url, headers=headers, auth=login).content)


def by_httpx(url: str, headers: dict[str, str], login: Login) -> bytes:
    return bytes(httpx.get(url, headers=headers, auth=login, follow_redirects=True).content)


library = json.loads(Path(os.environ["CW_REQUEST"]).read_text())["parameters"]["library"]
get = {"urllib": by_urllib, "requests": by_requests, "httpx": by_httpx}[library]
key = os.environ["API_KEY"]
bearer = {"Authorization": f"Bearer {key}"}
answers = {
    "bearer": get("https://api.test/echo", bearer, None),
    "basic": get("https://api.test/echo", {}, ("me", key)),
    "query": get(f"https://api.test/echo?key={key}", {}, None),
    "redirect": get(f"https://api.test/redirect?key={key}", {}, None),
    "other": get("https://other.test/echo", bearer, None),
}
for name, body in answers.items():
    Path(os.environ["CW_OUTPUT_DIR"], f"{name}.txt").write_bytes(body)
print(json.dumps({"summary": "done"}))
