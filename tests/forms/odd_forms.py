"""Pages with forms as careless authors write them. One button on each has the id `pressed`."""

CHARSETS = {
    "utf-8": "öя表€😀",
    "utf-16": "öя表",
    "iso-8859-1": "öß€",
    "iso-8859-2": "łő",
    "iso-8859-9": "ğ€",
    "iso-8859-15": "€œ",
    "windows-1251": "яЁ",
    "koi8-u": "їя",
    "tis-620": "ชา",
    "shift_jis": "表ソ～髙",
    "euc-jp": "茶〜①",
    "gb2312": "茶镕€",
    "gb18030": "茶ö",
    "big5": "十功€",
    "euc-kr": "차똠",
}
TEXTS = ["", "a", "a b", " a  b ", "a+b&amp;c=d", "~*'%41", "a\nb", "a&#13;b", "a&nbsp;b", "&quot;"]
LACKING = ["&#1103;", "&#x1F600;", "&yen;", "&eacute;"]
TYPED = {
    "number": ["3", "-1.50", "1e3", "1,5", " 3", "x"],
    "range": ["3", "7.4", "500", "-9", "x"],
    "date": ["2024-02-29", "2023-02-29", "1/2/2020"],
    "datetime-local": ["2024-03-09T10:00", "2024-03-09 10:00:00", "2024-03-09"],
    "month": ["2024-03", "2024-13", "2024-03-09"],
    "week": ["2024-W09", "2024-09"],
    "time": ["09:30", "09:30:15", "9:30"],
    "color": ["#A0b1C2", "dull"],
    "url": [" http://a.test/ "],
    "email": [" a@a.test"],
}
# Each holds other things, and may lack its start or its end.
WRAPPERS = [
    ("<div>", "</div>"),
    ("<div><div>", "</div></div>"),
    ("<p>", "</p>"),
    ("<span>", "</span>"),
    ("<label>Name ", "</label>"),
    ("<center>", "</center>"),
    ("<font>", "</font>"),
    ("<b>", "</b>"),
    ("<h2>", "</h3>"),
    ("<ul><li>", "</li></ul>"),
    ("<li>", "<li>"),
    ("<dl><dt>Name<dd>", "</dl>"),
    ("<table><tr><td>", "</td></tr></table>"),
    ("<table><tbody><tr><th>Name<td>", "</table>"),
    ("<table>", "</table>"),
    ("<tr><td>", "</td></tr>"),
    ("<fieldset><legend>Name</legend>", "</fieldset>"),
    ("<fieldset disabled>", "</fieldset>"),
]
UNSEEN = [
    "<!-- </form> <input name=a> -->",
    "<script>'</form><input name=a>'</script>",
    "<template><input name=a></form></template>",
    '<img alt="</form>">',
    "</body></html>",
]


class OddPage:
    """With `is_plain`, it is UTF-8 and its forms are sent by GET."""

    def __init__(self, rng, is_plain=False):
        self.rng, self.is_plain = rng, is_plain
        self.charset = "utf-8" if is_plain else rng.choice(list(CHARSETS))
        inner = [piece for _ in range(rng.randint(2, 6)) for piece in self.pieces()]
        self.insert(inner, self.button())
        pieces = [*self.pieces(), self.form("main"), *inner, "</form>", *self.pieces()]
        for _ in range(rng.randint(0, 5)):
            start, end = rng.choice([*WRAPPERS, (self.form("other"), "</form>")])
            self.insert(pieces, end, after=self.insert(pieces, start))
        for _ in range(rng.randint(0, 2)):
            self.insert(pieces, rng.choice([*rng.choice(WRAPPERS), rng.choice(UNSEEN)]))
        base = self.maybe('<base href="/other/folder/">', 0.2)
        link = (
            f'<a href="/{self.letters()}?q={self.letters()}&amp;r={rng.choice(LACKING)}">Link</a>'
        )
        self.html = f"<!doctype html>{base}<body>{link}{''.join(pieces)}"

    def insert(self, pieces, piece, after=-1):
        place = self.rng.randint(after + 1, len(pieces))
        pieces.insert(place, piece)
        return place

    def maybe(self, text, chance=0.3):
        return text if self.rng.random() < chance else ""

    def one(self, name, values, chance=0.5):
        return self.maybe(f' {name}="{self.rng.choice(values)}"', chance)

    def letters(self):
        return "".join(self.rng.sample(CHARSETS[self.charset], 2))

    def texts(self):
        return [*TEXTS, *LACKING, *(self.letters() for _ in range(6))]

    def settings(self, prefix, chance):
        actions = ["", "find", " /find?x=1#top ", "../a\\b", f"{self.letters()}?q={self.letters()}"]
        method = self.one(f"{prefix}method", ["post", "POST", "get", "put", ""], chance)
        # Chromium writes no plain text for a GET form that its button turns into a POST.
        types = [
            "multipart/form-data",
            "other",
            *["TEXT/plain"] * ("post" in method and not prefix),
        ]
        action = self.one(f"{prefix}action", actions, chance)
        return (
            "" if self.is_plain else action + method + self.one(f"{prefix}enctype", types, chance)
        )

    def form(self, name):
        charsets = [
            "UTF-8",
            "latin1",
            "nonsense shift_jis",
            "windows-1251,utf-8",
            "utf-16",
            "rot13",
        ]
        accepted = self.one("accept-charset", charsets, 0 if self.is_plain else 0.2)
        return f'<form id="{name}"{self.settings("", 0.7)}{accepted}>'

    def button(self):
        named = self.one("name", ["go", self.letters()], 0.7) + self.one("value", self.texts())
        own = f'id="pressed"{named}{self.settings("form", 0.15)}'
        kinds = ["<input type=submit @>", "<INPUT TYPE=IMAGE @>", "<button @>Go</button>"]
        return self.rng.choice([*kinds, "<button type=odd @>Go</button>"]).replace("@", own)

    def pieces(self, depth=0):
        if depth > 2 or self.rng.random() < 0.6:
            return [self.control()]
        start, end = self.rng.choice(WRAPPERS)
        return [start, *self.pieces(depth + 1), *self.pieces(depth + 1), end]

    def control(self):
        rng = self.rng
        names = ["a", "b", "c[]", "a b", "d&quot;", "&#101;", "f&copy=", self.letters()]
        own = self.one("name", names, 0.95) + self.maybe(" disabled", 0.05)
        own += self.one("form", ["main", "other", "none", ""], 0.08)
        value = self.one("value", self.texts(), 0.8)
        kind = rng.choice(["select", "select", "tick", "typed", "box", "box", "other"])
        if kind == "select":
            options = "".join(self.option() for _ in range(rng.randint(0, 4)))
            own += self.maybe(" multiple", 0.2) + self.one("size", ["1", "4"], 0.2)
            return f"<select{own}>{options}</select>"
        if kind == "tick":
            tick = f"<input type={rng.choice(['radio', 'checkbox'])}{own}"
            return f"{tick}{value}{self.maybe(' checked', 0.7)}>{tick}{self.maybe(' checked')}>"
        if kind == "typed":
            kind = rng.choice([*TYPED, "range", "range"])
            own += self.one("min", ["1", "-5"]) + self.one("max", ["10", "0"])
            own += self.one("step", ["2", "0.5", "any"])
            return f"<input type={kind}{own}{self.one('value', TYPED[kind], 0.8)}>"
        if kind == "box":
            own += self.one("type", ["hidden", "HIDDEN", "text", "search", "odd", "password"], 0.8)
            return f"<input{own}{value}{self.maybe(' readonly')}/>"
        return rng.choice(
            [
                f"<textarea{own}>{self.maybe(chr(10))}{rng.choice(self.texts())}</form></textarea>",
                f"<input type={rng.choice(['submit', 'reset', 'button', 'file'])}{own}{value}>",
                f"<input{own} dirname=way{self.one('dir', ['rtl', 'ltr'])}>",
                "<input type=hidden name=_charset_>",
                "<div><fieldset disabled><legend><input name=on></legend><input name=off></div>",
            ]
        )

    def option(self):
        own = self.one("value", self.texts()) + self.maybe(" selected") + self.maybe(" disabled")
        group = self.rng.choice(["<optgroup>", "<optgroup disabled>", "</optgroup>", "</div>"])
        text = self.rng.choice(self.texts()) + self.maybe("</option>", 0.6)
        return f"{self.maybe(group, 0.2)}<option{own}>{text}"
