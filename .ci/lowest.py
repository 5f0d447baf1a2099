"""Print each requirement of hdgram and of its extras, pinned to its declared lower bound."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
names = ("text", "video", "widget", "dask", "formats")
extras = (project["optional-dependencies"][name] for name in names)
for requirement in (r for own in (project["dependencies"], *extras) for r in own):
    print(re.sub(r">=([^,]+?)(rc\d+)?(,.*)?$", r"==\1", requirement))
