"""How markup shows that a price is the former one."""

from harvest_core.page.words import word_set

STRUCK_TAGS = ("del", "s", "strike")
FORMER_WORDS = word_set("old was compare rrp msrp crossed crossout strike strikethrough through")
#: Shops also say these of a price that is not reduced. They name a column, but drop no price.
MAYBE_FORMER_WORDS = FORMER_WORDS | word_set("original previous regular normalprice")
