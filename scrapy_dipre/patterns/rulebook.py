"""Rules as readable data, with all that is needed to apply them where there are no seeds."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .rules import SAVED, PatternError, Rule
from .seeds import Relation

FORMAT = "scrapy-dipre patterns"
VERSION = 2
#: Version 1 lacks only keys that may be left out.
READABLE = (1, 2)


@dataclass(frozen=True)
class Rulebook:
    fields: tuple[str, ...]
    naming_field: int
    rules: tuple[Rule, ...]

    @classmethod
    def of(cls, relation: Relation, rules: Iterable[Rule]) -> Rulebook:
        return cls(relation.fields, relation.naming_field, tuple(rules))

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": VERSION,
            "fields": list(self.fields),
            "naming_field": self.fields[self.naming_field],
            "rules": [rule.to_dict() for rule in self.rules],
        }

    @classmethod
    def from_dict(cls, data: object) -> Rulebook:
        """Raises `PatternError` for data that cannot be applied."""
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise PatternError(f'these are not saved patterns: "format" is not "{FORMAT}"')
        if (version := data.get("version")) not in READABLE:
            raise PatternError(f"the patterns have version {version!r}; this reads up to {VERSION}")
        fields = SAVED.load(tuple[str, ...], data.get("fields"), "fields")
        if len(fields) < 2 or len(set(fields)) < len(fields):
            raise PatternError("fields must be two or more different names")
        if data.get("naming_field") not in fields:
            raise PatternError("naming_field must be one of the fields")
        if not isinstance(data.get("rules"), list):
            raise PatternError("rules must be a list")
        rules = tuple(Rule.from_dict(one, f"rules[{n}]") for n, one in enumerate(data["rules"]))
        for n, rule in enumerate(rules):
            if rule.pattern.width != len(fields):
                raise PatternError(
                    f"rules[{n}] reads {rule.pattern.width} fields, but {len(fields)} are named"
                )
        return cls(fields, fields.index(data["naming_field"]), rules)
