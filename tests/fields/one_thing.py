"""Small pages about one thing, and the lists that such pages have."""

WORDS = ("oak", "ash", "elm", "fir", "yew", "pine", "teak", "cedar", "birch", "maple", "alder")
PROSE = (
    "It is made by hand in a small workshop by the river, from wood that has dried for three "
    "winters, and it is oiled twice before it leaves the bench."
)
CAPTCHA = "<title>Shop</title><h1>One more step</h1><p>Please confirm that you are a human.</p>"


def name(number):
    return f"{WORDS[number % len(WORDS)].title()} desk {number}"


def page(title, body, head=""):
    return (
        f"<!doctype html><html lang='en'><head><title>{title} | Joinery</title>{head}</head><body>"
        "<header><nav><a href='/'>Home</a> <a href='/desks'>Desks</a></nav></header>"
        f"<main><h1>{title}</h1>{body}</main><footer><p>Joinery Ltd</p></footer></body></html>"
    )


def cards(numbers):
    return "<ul class='grid'>{}</ul>".format(
        "".join(
            f"<li class='card'><img src='/img/{n}.jpg'><h3><a href='/desk/{n}'>{name(n)}</a></h3>"
            f"<span class='price'>£{100 + n}.00</span><button>Add to cart</button></li>"
            for n in numbers
        )
    )


def posts(kind, count=8):
    return "<h2>What people say</h2><div class='{}s'>{}</div>".format(
        kind,
        "".join(
            f"<div class='{kind}'><b class='author'>{WORDS[n].title()} Smith</b>"
            f"<time class='date'>2024-03-{n + 10}</time><span class='rating'>{n % 5 + 1}/5</span>"
            f"<p class='text'>We have had ours for {n + 2} years, next to the {WORDS[n]} shelf, "
            "and it has not warped at all.</p></div>"
            for n in range(count)
        ),
    )


def desk(number, after="", canonical="", price=None):
    body = (
        f"<p class='price'>£{price or 100 + number}.00</p>"
        "<form action='/cart' method='post'><button>Add to cart</button></form>"
        f"<dl><dt>SKU</dt><dd>D-{number}</dd><dt>Width</dt><dd>{80 + number} cm</dd>"
        f"<dt>Finish</dt><dd>{WORDS[number % 5]} oil</dd></dl>"
        f"<div class='description'><p>{name(number)} is sturdy. {PROSE}</p></div>{after}"
    )
    return page(name(number), body, canonical and f"<link rel='canonical' href='{canonical}'>")


def article(number, after=""):
    text = "".join(f"<p>On day {number + n} we went on. {PROSE}</p>" for n in range(5))
    byline = f"<p class='byline'>By Ada Wright</p><time>2024-02-{number + 10}</time>"
    return page(f"Drying {WORDS[number]} slowly", f"<article>{byline}{text}</article>{after}")


RELATED = f"<h2>You may also like</h2>{cards(range(40, 48))}"
