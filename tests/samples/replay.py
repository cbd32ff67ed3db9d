"""Passes a sample's result through the real program's masking, with the same words, inputs and `reveal`.

The sample itself is not run again, so this needs none of its packages or hosts.
"""

import json
import re
import shutil
from modulefinder import ModuleFinder
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "sample-skills/_shared"
MANIFEST = """python: ">=3.9"
scripts:
  - name: replay
    description: Replay
    entry: replay.py
    parameters: { properties: { given: { type: array, items: { type: string } } } }
    inputs: { min: 0, max: 1000 }
"""
CODE = "print(open(__file__ + '.json').read())\n"


def shared_modules_of(sample):
    finder = ModuleFinder(path=[str(SHARED)])
    for script in sample.glob("scripts/*.py"):
        finder.run_script(str(script))
    return [Path(module.__file__) for module in finder.modules.values() if str(SHARED) in (module.__file__ or "")]


def masked_in(skillgate, sample, parameters, inputs, result):
    """Returns the values that a model would not be told."""
    skill = skillgate.root / sample.name
    if not skill.exists():
        shutil.copytree(sample, skill, ignore=shutil.ignore_patterns("requirements.txt"))
        for module in shared_modules_of(sample):
            shutil.copy(module, skill / "scripts")
        own = (sample / "skill-scripts.yaml").read_text(encoding="utf-8")
        reveal = "".join(re.findall(r"(?m)^    reveal: .*\n", own))
        (skill / "skill-scripts.yaml").write_text(MANIFEST + reveal + re.sub(r"(?m)^", "# ", own), encoding="utf-8")
        (skill / "replay.py").write_text(CODE)
    # As warnings, a reason and the files' names are masked by the same rule, and the run succeeds.
    texts = [result.get("error", ""), *result.get("files", []), *result.get("warnings", [])]
    replayed = {"summary": result.get("summary", ""), "warnings": texts, "metrics": result.get("metrics")}
    (skill / "replay.py.json").write_text(json.dumps(replayed))
    given = [f"--param=given={value}".replace("\0", " ") for value in parameters.values()]
    files = [f"--input={path.name}" for path in inputs.iterdir()]
    return list(
        json.loads(skillgate("try", skill, "replay", "--workdir", inputs, "--json", *given, *files))["masked"].values()
    )
