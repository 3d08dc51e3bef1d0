"""Today's output may have more keys than the stored one, but no fewer."""

import json
import shutil

from harness import read_jsonl
from released.commands import STORED

# Which page gives a record first depends on the order of the answers.
BY_CHANCE = {"_url", "_confidence"}


def stored(name):
    if name.endswith(".json"):
        return json.loads((STORED / name).read_bytes())
    return read_jsonl(STORED / f"{name}.jsonl")


def copied(name, scrapy):
    return shutil.copy(STORED / name, scrapy.directory)


def narrowed(new, old):
    """`new`, at every depth without the keys that `old` lacks."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: narrowed(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(narrowed, new, old))
    return new


def assert_same_rows(rows, old_rows):
    """The same values and ids, each as often, in any order."""
    keys = sorted({key for row in old_rows for key in row} - BY_CHANCE)
    new, old = ([json.dumps([row.get(k) for k in keys]) for row in x] for x in (rows, old_rows))
    assert old and sorted(new) == sorted(old)
