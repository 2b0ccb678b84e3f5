"""Reads what a build would store in the control tables, and the SQL in its pipelines."""

import json
import re

LITERAL = r"N?'(?:[^']|'')*'"
VALUE = rf"(?:CAST\('' AS \w+\(max\)\) \+ )?{LITERAL}(?: \+ {LITERAL})*"
TEXT_ROW = re.compile(rf"\(@plan_id, ({VALUE}), ({VALUE}), ({VALUE})\)")


def script_activities(folder):
    """Each Script activity of the JSON files under a folder, however deeply it is nested."""
    found = []

    def note(member):
        if member.get("type") == "Script":
            found.append(member)
        return member

    for file in sorted(folder.rglob("*.json")):
        json.loads(file.read_text(), object_hook=note)
    return found


def literal_scripts(folder):
    """The distinct scripts that are plain text, not expressions."""
    blocks = [b for each in script_activities(folder) for b in each["typeProperties"]["scripts"]]
    return list(dict.fromkeys(b["text"] for b in blocks if isinstance(b["text"], str)))


def control_texts(folder):
    """The texts of each load by its id, and the shared ones under the empty id."""
    texts = {}
    for script in literal_scripts(folder):
        for row in TEXT_ROW.findall(script):
            load, name, body = (
                "".join(
                    part.lstrip("N")[1:-1].replace("''", "'") for part in re.findall(LITERAL, v)
                )
                for v in row
            )
            texts.setdefault(load, {})[name] = body
    return texts
