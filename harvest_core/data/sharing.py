"""Bounds on values whose references have been resolved.

References can make circles, and a few lines of them can stand for billions of values. So a part
stands whole only in its outermost place. Wherever it comes again, it is cut to a small view.
"""

from __future__ import annotations

from harvest_core.data.values import Json, parts_of
from harvest_core.page.limits import DATA_DEPTH, LENGTH

VIEW_DEPTH = 8
#: In values: of one view, and of all together.
VIEW_SIZES = range(30, 2_000)
ALL_VIEWS = 2_000_000
_CHARACTERS_A_VALUE = 100


def bounded(value: Json) -> Json:
    """The value, changed in place so that walking all of it ends soon."""
    level = [value] if isinstance(value, dict | list) else []
    seen, repeats, depth, length = {id(value)}, [], 0, 0
    while level:
        DATA_DEPTH.check((depth := depth + 1) + VIEW_DEPTH)
        outer, level = level, []
        for whole in outer:
            for key, part in parts_of(whole):
                if isinstance(part, str):
                    length += len(part)
                elif isinstance(part, dict | list):
                    if id(part) in seen:
                        repeats.append((whole, key, part))
                    else:
                        seen.add(id(part))
                        level.append(part)
    LENGTH.check(length)
    views = _Views(min(max(ALL_VIEWS // (len(repeats) + 1), VIEW_SIZES.start), VIEW_SIZES.stop))
    for whole, key, view in [(whole, key, views.of(part)) for whole, key, part in repeats]:
        whole[key] = view
    return value


class _Views:
    def __init__(self, most: int) -> None:
        self._most = most
        self._made: dict[tuple[int, int], tuple[Json, int]] = {}

    def of(self, whole: Json) -> Json:
        """The deepest view that is small enough, or None."""
        views = (self._view(whole, depth)[0] for depth in range(VIEW_DEPTH, 0, -1))
        return next((view for view in views if view is not None), None)

    def _view(self, whole: Json, depth: int) -> tuple[Json, int]:
        """With its size. An array comes with all of its members or not at all."""
        if not isinstance(whole, dict | list):
            return whole, 1 + (len(whole) // _CHARACTERS_A_VALUE if isinstance(whole, str) else 0)
        if not depth or len(whole) > self._most:
            return None, 1
        if (id(whole), depth) not in self._made:
            view, size, is_same, is_short = whole.copy(), 1, True, False
            for key, part in parts_of(whole):
                view[key], more = self._view(part, depth - 1)
                size += more
                if view[key] is not part:
                    is_same = False
                    is_short |= view[key] is None and isinstance(whole, list)
            made = (
                (None, 1) if is_short or size > self._most else (whole if is_same else view, size)
            )
            self._made[id(whole), depth] = made
        return self._made[id(whole), depth]
