"""A spec as text: the `.hd.json` file, its JSON Schema, and Python source."""

FORMAT = 1
LAYOUTS = {"|": "beside", "&": "above"}
