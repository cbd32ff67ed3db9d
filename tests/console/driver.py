"""Small skills, and the steps that a person takes in the console."""

import io
import json
import zipfile

from playwright.sync_api import expect

CODE = 'import json\n\n# Says hello.\nprint(json.dumps({"summary": "Hello."}))\n'


def script(name="hello", **keys):
    return {"name": name, "description": "Says hello", "entry": "main.py", **keys}


def skill(name="greeter", *, scripts=None, code=CODE, description="Greets", body="Call it.", more=None):
    """A skill's files. JSON is YAML too."""
    return {
        "SKILL.md": f"---\nname: {name}\ndescription: {json.dumps(description, ensure_ascii=False)}\n---\n{body}\n",
        "skill-scripts.yaml": json.dumps({"python": ">=3.9", "scripts": scripts or [script()]}, indent=1),
        "main.py": code,
        **(more or {}),
    }


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return buffer.getvalue()


def upload(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


class Console:
    def __init__(self, skillgate, page, address, output, server):
        self.skillgate, self.page, self.address, self.output = skillgate, page, address, output
        self.server, self.surprises = server, []
        # How to answer "Leave this page?", each time that it is expected.
        self.will_leave = []
        page.on("request", lambda request: request.url.startswith(address) or self.surprises.append(request.url))
        page.on("pageerror", lambda error: self.surprises.append(str(error)))
        page.on("popup", lambda popup: self.surprises.append(f"a window for {popup.url}"))
        page.on("dialog", self._dismiss)
        # What the page's policy blocked was still attempted.
        page.on("console", lambda line: "Content Security Policy" in line.text and self.surprises.append(line.text))
        self.alert, self.status = page.get_by_role("alert"), page.get_by_role("status")
        self.standing = page.locator("h1 .badge")

    def _dismiss(self, dialog):
        if dialog.type == "beforeunload" and self.will_leave:
            dialog.accept() if self.will_leave.pop(0) else dialog.dismiss()
            return
        self.surprises.append(f"{dialog.type} dialog: {dialog.message}")
        dialog.dismiss()

    def install(self, name="greeter", *, approved=False, **parts):
        """By the command line, as someone beside the console would."""
        archive = self.skillgate.root / f"{name}.zip"
        archive.write_bytes(zipped(skill(name, **parts)))
        self.skillgate("add", archive)
        if approved:
            self.skillgate.approve(name)

    def installed(self, path, name="greeter"):
        return self.skillgate.home / "skills" / name / path

    def statuses(self):
        skills = json.loads(self.skillgate("list", "--json"))
        return {one["name"]: one["status"] for entry in skills for one in entry["scripts"]}

    def names(self):
        return [entry["name"] for entry in json.loads(self.skillgate("list", "--json"))]

    def open(self, place=""):
        self.page.goto(self.address + place)

    def press(self, name):
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=name).click()

    def press_in_vain(self, name, why):
        """The page stays, and says why."""
        self.page.get_by_role("button", name=name).click()
        expect(self.page.locator(".answer").get_by_role("alert").first).to_contain_text(why)

    def another_tab(self):
        other = Console(self.skillgate, self.page.context.new_page(), self.address, self.output, self.server)
        other.surprises = self.surprises
        return other

    def follow(self, name):
        with self.page.expect_navigation():
            self.page.get_by_role("link", name=name).click()

    def pick(self, name, content):
        with self.page.expect_file_chooser() as chooser:
            self.page.locator(".drop").click()
        with self.page.expect_navigation():
            chooser.value.set_files(upload(name, content))

    def drop(self, *paths):
        """Through the browser's own input handling, so the event is a trusted one."""
        zone = self.page.locator(".drop")
        zone.scroll_into_view_if_needed()
        box, session = zone.bounding_box(), self.page.context.new_cdp_session(self.page)
        data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
        where = {"x": box["x"] + 20, "y": box["y"] + 20, "data": data}
        with self.page.expect_navigation():
            for kind in ["dragEnter", "dragOver", "drop"]:
                session.send("Input.dispatchDragEvent", {"type": kind, **where})

    def field(self, parameter):
        return self.page.locator(f'[name="p.{parameter}"]')

    def file(self, path):
        return self.page.locator("details.file").filter(has=self.page.locator("summary", has_text=path)).last

    def text(self):
        """What can be read once every file is unfolded."""
        self.page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
        return self.page.locator("main").inner_text()
