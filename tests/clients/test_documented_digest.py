import re
import subprocess
import sys


def test_the_recipe_in_the_docs_gives_the_digest(skillgate, repository):
    page = (repository / "docs/home.md").read_text(encoding="utf-8")
    recipe = re.search(r"```python\n(.*?)```", page, re.DOTALL).group(1)
    skillgate("add", "sample:sepa-transfers")
    folder = skillgate.home / "skills/sepa-transfers"
    for name in ["scripts-b/cafe\u0301.txt", "scripts/__pycache__/left-out.pyc"]:
        (folder / name).parent.mkdir()
        (folder / name).write_text("x")
    printed = subprocess.check_output([sys.executable, "-c", recipe, folder], text=True)
    assert printed.strip() == skillgate.digest("sepa-transfers")
