"""What a browser may press below a list, and what the press may send."""

import pytest

from harvest_core.page import read_document
from harvest_core.pager.controls.choice import next_in_markup
from harvest_core.pager.controls.in_browser import Control, Ground, controls_of
from harvest_core.pager.submission import Submission
from listings.pages import CARD, URL, grid, page


def pressed(after, card=CARD):
    document = read_document(page(grid(card) + after), URL)
    controls = controls_of(document, document.root.find_class("card"), 1)
    return [(control.element.text_content(), control.ground) for control in controls]


@pytest.mark.parametrize(
    ("markup", "wanted"),
    [
        ("<button>Load more</button>", ("Load more", Ground.PAGER)),
        ('<a href="#">Show 24 more chairs</a>', ("Show 24 more chairs", Ground.WORDS)),
        ('<button aria-label="Go to next page"><svg></svg></button>', ("", Ground.PAGER)),
        ("<ul><li>1</li><li>2</li><li>3</li></ul>", ("2", Ground.WORDS)),
        ("<button>Rhagor o nwyddau</button>", ("Rhagor o nwyddau", Ground.PLACE)),
    ],
)
def test_a_pager_is_offered(markup, wanted):
    assert pressed(markup) == [wanted]


@pytest.mark.parametrize(
    "markup",
    [
        "<button>Add more to cart</button>",
        "<button>Vote</button>",
        "<button>Sign in to see more</button>",
        "<button disabled>Next</button>",
        "<button>Previous</button>",
        '<a href="/about">More</a>',
        '<div class="carousel"><button>Next</button></div>',
        '<form><input type="email"><button>Continue</button></form>',
    ],
)
def test_other_controls_are_not(markup):
    assert pressed(markup) == []


def test_a_records_own_button_is_not():
    assert pressed("", CARD.replace("</div>", "<button>More</button></div>")) == []


@pytest.mark.parametrize(
    ("ground", "method", "path", "may"),
    [
        (Ground.PLACE, "GET", "/api?offset=20", True),
        (Ground.PLACE, "GET", "/api/take", False),
        (Ground.PLACE, "POST", "/cart?page=1", False),
        (Ground.WORDS, "GET", "/api?c=x", True),
        (Ground.WORDS, "POST", "/step", False),
    ],
)
def test_a_guess_may_only_ask_for_a_page(ground, method, path, may):
    sent = Submission(method, f"https://shop.example{path}")
    assert Control(ground, None).may_send(sent, ()) is may


def test_a_rendered_form_pager_is_sent_with_its_hidden_fields():
    field = '<input type="hidden" name="page" value="2" data-depta-box="hidden">'
    form = f'<div class="pagination"><form method="post">{field}<button>Next</button></form></div>'
    html = page(grid() + form).replace("<html>", '<html data-depta-box="0 0 900 900">')
    assert next_in_markup(read_document(html, URL)).body == b"page=2"
