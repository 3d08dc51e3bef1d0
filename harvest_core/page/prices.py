"""How markup shows that a price is the former one."""

from harvest_core.page.words import word_set

STRUCK_TAGS = ("del", "s", "strike")
#: Saved patterns were learnt with these prices dropped, and no others.
FORMER_WORDS = word_set("old was compare rrp msrp crossed strike strikethrough")
#: These name a column, but drop no price. Shops also say some of a price that is not reduced.
MAYBE_FORMER_WORDS = FORMER_WORDS | word_set(
    "crossout through original previous regular normalprice"
)
