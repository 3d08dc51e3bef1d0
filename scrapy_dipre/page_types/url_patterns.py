"""What the addresses of like pages have in common."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from urllib.parse import urlsplit

from harvest_core.page.urls import parameters_of
from harvest_core.sequences import shared_length

MIN_FAMILY = 3
"""This many pages make a folder, or the first word of a file name, a part of the site's plan."""
_WORD_BREAK = re.compile(r"(?<=[-_.])|(?=[-_.])")
_STEM = re.compile(r"[^\W\d_]+[-_]")


def url_families(urls: Sequence[str]) -> list[str]:
    """Each address with `*` for what few others share: `/books/*`, `/page-*`, `/item?id=*`."""
    split = [_steps(url) for url in urls]
    folders = Counter(steps[:n] for steps, _ in split for n in range(1, len(steps)))
    shapes = []
    for steps, query in split:
        shared = [
            step if folders[steps[:n]] >= MIN_FAMILY and not step.isdigit() else "*"
            for n, step in enumerate(steps[:-1], 1)
        ]
        found = _STEM.match(steps[-1])
        shapes.append(("/".join(["", *shared, ""]), found[0] if found else "", steps[-1], query))
    sizes = Counter(folder for folder, *_ in shapes)
    stems = Counter((folder, stem) for folder, stem, *_ in shapes)
    families = []
    for folder, stem, name, query in shapes:
        if not query and name:
            is_usual = stems[folder, stem] >= max(MIN_FAMILY, sizes[folder] / 2)
            name = f"{stem}*" if is_usual else "*"
        families.append(folder + name + query)
    return families


def url_patterns(urls: Sequence[str], families: Sequence[str]) -> list[tuple[str, int]]:
    """The narrowest pattern for the addresses of each family, with its count, commonest first."""
    members: dict[str, list[str]] = defaultdict(list)
    for url, family in zip(urls, families, strict=True):
        members[family].append(url)
    if len(members) > 1 and len({(len(s), s[-1], q) for s, q in map(_steps, urls)}) == 1:
        return [(_pattern(urls), len(urls))]
    patterns: Counter[str] = Counter()
    for alike in members.values():
        patterns[_pattern(alike)] += len(alike)
    return patterns.most_common()


def _pattern(urls: Sequence[str]) -> str:
    paths, queries = zip(*map(_steps, urls), strict=True)
    steps = [_common(set(names)) for names in zip(*paths, strict=True)]
    return "/".join(["", *steps]) + str(queries[0])


def _common(names: set[str]) -> str:
    if len(names) == 1:
        return names.pop()
    words = [_WORD_BREAK.split(name) for name in names]
    start = shared_length(*words)
    end = shared_length(*(own[start:][::-1] for own in words))
    return "".join([*words[0][:start], "*", *words[0][len(words[0]) - end :]])


def _steps(url: str) -> tuple[tuple[str, ...], str]:
    steps, names = urlsplit(url).path.removeprefix("/").split("/"), parameters_of(url)
    if len(steps) > 1 and not steps[-1]:
        steps[-2:] = [f"{steps[-2]}/"]
    return tuple(steps), "?" + "&".join(f"{name}=*" for name in names) if names else ""
