"""Our decoders give back what was encoded, and make nothing unsound of damaged input."""

import json
from contextlib import suppress
from html import escape

from fuzz.generators import fuzz
from harvest_core.data.embedded import embedded_data
from harvest_core.data.responses import data_of
from harvest_core.data.values import containers
from harvest_core.page import PageError, read_document

TEXTS = ["", "Emma", "$1", "$", "a'b\"c`", "\\", "\\u00", "ø😀\u2028", "a\nb", "}]//*", "null", "0"]
SCRAPS = [
    *"{}[]()\"'`\\,:;=$\n\0<&-.!/",
    *(
        "null",
        "-1",
        "0",
        "1",
        "99999",
        "1e999",
        "true",
        "[]",
        "{}",
        '"$0"',
        '"$1:0"',
        '"$"',
        "\\ud800",
    ),
    *("\\x", "\\u{", "/*", "function(", "Array(", "new ", "void 0", "...", "=>", "0x", "²", "T5,"),
    *('"Map"', '"Date"', '"__ref"', '"@id"', '"@graph"', '"data"', '"type"', '"_1"', "<![CDATA["),
]


def value_of(rng, depth=3):
    kind = rng.randrange(6 if depth else 4)
    if kind == 4:
        return [value_of(rng, depth - 1) for _ in range(rng.randrange(4))]
    if kind == 5:
        return {rng.choice(["a", "b c", "$d", "7", "if"]): value_of(rng, depth - 1) for _ in "abc"}
    return rng.choice([TEXTS, TEXTS, [0, -7, 2.5, 1e21], [None, True, False]][kind])


def records_of(rng):
    return [
        {"name": f"A record called {n}", "part": value_of(rng)} for n in range(rng.randint(2, 4))
    ]


def mapped(value, change):
    if isinstance(value, dict):
        return {key: change(part) for key, part in value.items()}
    return [change(part) for part in value] if isinstance(value, list) else value


def script(text, kind=""):
    return f'<script type="{kind}">{text}</script>'


def as_literal(rng, value, names=None):
    parts = mapped(value, lambda part: as_literal(rng, part, names))
    comma = rng.choice([",", " ,\n", ", /* ' */", ", // ]\n"])
    if isinstance(value, dict):
        pairs = (f"{k if k.isalnum() else repr(k)}:{part}" for k, part in parts.items())
        return f"{{{comma.join(pairs)}{rng.choice(['', ','])}}}"
    if isinstance(value, list):
        return f"[{comma.join(parts)}]"
    if names is not None and rng.random() < 0.5:
        return names.setdefault(json.dumps(value), f"v{len(names)}")
    is_plain = not isinstance(value, str) or rng.random() < 0.5
    return json.dumps(value) if is_plain else repr(value)


def in_script(rng, records):
    return script(f"var x = {as_literal(rng, records)};")


def in_nuxt_2(rng, records):
    body = as_literal(rng, records, names := {})
    head = f"function({','.join(['z', *names.values()])})"
    return script(f"x=({head}{{z.list={body};return {{z:z}}}}({','.join(['{}', *names])}))")


def table_of(rng, records, keyed):
    table = []

    def add(value):
        table.append(None)
        index = len(table) - 1
        table[index] = mapped(value, add)
        if keyed and isinstance(value, dict):
            table[index] = {f"_{add(key)}": part for key, part in table[index].items()}
        elif index and rng.random() < 0.2:
            table.append(["Ref", index])
            return len(table) - 1
        return index

    add({"list": records})
    return json.dumps(table)


def in_devalue(rng, records):
    return script(table_of(rng, records, False), "application/json")


def in_turbo_stream(rng, records):
    return script(f"c.streamController.enqueue({json.dumps(table_of(rng, records, True))})")


def flight_of(rng, records):
    rows = []

    def add(value):
        is_text, out = isinstance(value, str), mapped(value, add)
        out = f"${value}" if is_text and value[:1] == "$" else out
        if rng.random() < 0.7:
            return out
        row = f"T{len(value.encode()):x},{value}" if is_text else f"{json.dumps(out)}\n"
        rows.append(f"{len(rows) + 2:x}:{row}")
        return f"${len(rows) + 1:x}"

    root = json.dumps(["$", "$L1", None, {"list": add(records)}])
    return f"0:{root}\n{''.join(rows)}"


def in_flight(rng, records, change=str):
    stream = change(flight_of(rng, records))
    cut = rng.randrange(len(stream) + 1)
    pieces = (json.dumps(piece) for piece in (stream[:cut], stream[cut:]))
    return "".join(script(f"self.__next_f.push([1,{piece}])") for piece in pieces)


def in_apollo(rng, records):
    cache = {f"R:{n}": record for n, record in enumerate(records)}
    cache["ROOT_QUERY"] = {"list({})": [{"__ref": key} for key in cache]}
    return script(json.dumps(cache), "application/json")


def in_json_ld(rng, records):
    things = [{"@id": "#l", "@type": "L", "list": records, "of": {"@id": "#l"}}]
    return script(json.dumps({"@graph": things}), "application/ld+json")


def in_astro(rng, records):
    def pair(value):
        return [int(isinstance(value, list)), mapped(value, pair)]

    return f'<astro-island props="{escape(json.dumps({"list": pair(records)}))}">'


ENCODERS = [in_script, in_nuxt_2, in_devalue, in_turbo_stream, in_flight, in_apollo, in_json_ld]
ENCODERS += [in_astro]


def damaged(rng, text):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(text) + 1)
        if rng.random() < 0.5:  # at a value, so that it may still be well-formed
            start = max(text.find(rng.choice(":,["), start), 0) + 1
            end = min((n for mark in ",]}" if (n := text.find(mark, start)) >= 0), default=start)
        else:
            end = start + rng.randrange(4)
        text = text[:start] + rng.choice(SCRAPS) + text[end:]
    return text


def check_sound(value):
    assert len(json.dumps(value, ensure_ascii=False, allow_nan=False).encode()) < 1_000_000


def test_every_carrier_gives_back_its_records():
    def check(rng):
        records = records_of(rng)
        for encode in ENCODERS:
            values = [data.value for data in embedded_data(read_document(encode(rng, records)))]
            assert records in [part for _, part in containers(values)], encode.__name__

    fuzz(check, 100)


def test_damaged_data_in_a_page_raises_nothing():
    def check(rng):
        records = records_of(rng)
        pages = [damaged(rng, encode(rng, records)) for encode in ENCODERS]
        for html in (*pages, in_flight(rng, records, lambda text: damaged(rng, text))):
            for data in embedded_data(read_document(f"<p>{html}")):
                check_sound(data.value)

    fuzz(check, 200)


def test_a_damaged_response_gives_sound_data_or_a_stated_error():
    def check(rng):
        records = records_of(rng)
        related = [
            {"type": "t", "id": n, "relationships": {"r": {"data": {"type": "t", "id": 1 - n}}}}
            for n in (0, 1)
        ]
        item = '<item><title x="1">A &amp; B</title><link href="/a"/><b><c>d</c></b></item>'
        for text in (
            json.dumps({"d": json.dumps(records), "data": related, "included": related}),
            f"cb({as_literal(rng, records)})",
            table_of(rng, records, rng.random() < 0.5) + "\nP1:[[1],2]",
            flight_of(rng, records),
            f"<rss><channel><totalResults>2</totalResults>{item * 2}</channel></rss>",
        ):
            with suppress(PageError):
                data = data_of(damaged(rng, text))
                check_sound(data and data.value)

    fuzz(check, 200)


def test_references_drawn_at_random_stay_bounded():
    def check(rng):
        size = rng.randint(2, 30)
        parts = [{key: rng.randrange(size + 1) for key in "abcde"} for _ in range(size)]
        table = [parts[0], *(rng.choice([x, list(x.values())]) for x in parts[1:]), "end"]
        assert len(json.dumps(data_of(json.dumps(table)).value)) < 10_000_000

    fuzz(check, 20)
