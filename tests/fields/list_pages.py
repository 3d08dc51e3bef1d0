"""Lists of many kinds: a record's markup, and the fields of the second record.

A `{name}` stands for one of `VALUES`, another in each record. None is a field that the list lacks.
"""

VALUES = {
    "n": ["1", "2", "3", "4", "5", "6"],
    "title": [
        "The Salt Road", "Winter in the Orchard", "A Short History of Glass", "Night Trains",
        "How Rivers Move Mountains", "The Last Lighthouse Keeper",
    ],
    "person": ["Ada Moreno", "Ben Okafor", "Chloe Lind", "Dev Patel", "Eva Novak", "Finn Shaw"],
    "other": ["Gus Ferrer", "Hana Sato", "Ivan Petrov", "Jo Baker", "Kim Dahl", "Lena Roth"],
    "user": ["adam_m", "bokafor", "chl0e", "devp", "evan77", "finnsh"],
    "firm": ["Northwind", "Acme Tools", "Northwind", "Globex", "Initech", "Acme Tools"],
    "town": ["Austin, TX", "Denver, CO", "Salem, OR", "Boise, ID", "Tampa, FL", "Reno, NV"],
    "city": ["Leeds", "Bristol", "York", "Leeds", "Bath", "Derby"],
    "street": ["12 Mill Road", "48 Oak Avenue", "7 High Street", "90 Park Lane", "3 Elm Drive",
               "215 King Street"],
    "hall": ["Town Hall", "The Roundhouse", "Corn Exchange", "Town Hall", "Old Mill", "Pier 4"],
    "genre": ["Drama", "Comedy", "Drama", "Thriller", "Western", "Comedy"],
    "year": ["1998", "2004", "2011", "1987", "2019", "1975"],
    "date": ["3 May 2024", "17 June 2024", "2 July 2024", "28 July 2024", "9 August 2024",
             "1 October 2024"],
    "later": ["4 May 2025", "19 June 2025", "5 July 2025", "30 July 2025", "11 August 2025",
              "2 October 2025"],
    "time": ["7:30 pm", "8:00 pm", "6:15 pm", "7:00 pm", "9:30 pm", "2:00 pm"],
    "price": ["19.99", "24.50", "8.00", "120.00", "45.95", "63.10"],
    "more": ["29.99", "34.50", "18.00", "150.00", "55.95", "73.10"],
    "big": ["125,000", "310,500", "98,000", "440,000", "215,950", "87,200"],
    "count": ["12", "340", "7", "58", "1", "96"],
    "many": ["1204", "8311", "97", "456", "23", "7780"],
    "few": ["2", "3", "1", "4", "3", "5"],
    "couple": ["1", "2", "1", "3", "2", "2"],
    "stars": ["4.5", "3.8", "4.9", "2.7", "4.1", "3.3"],
    "code": ["AB-1043", "QX-2210", "LM-9001", "AB-7734", "ZT-0042", "KP-5518"],
    "version": ["1.4.2", "0.9.0", "12.0.1", "3.3.7", "2.10.0", "0.1.5"],
    "phone": [f"(512) 555-01{n}{n}" for n in range(6)],
    "state": ["open", "closed", "open", "open", "closed", "open"],
    "level": ["Beginner", "Advanced", "Beginner", "Intermediate", "Advanced", "Beginner"],
    "prose": [
        f"{opening} and tells of what came after, with care for things that others miss."
        for opening in (
            "It begins on a wet morning in a harbour town", "Two sisters sell the family farm",
            "A clerk finds a letter that was never sent", "Nobody in town knows the stranger",
            "The flood takes the bridge in one night", "An old map leads three friends astray",
        )
    ],
}  # fmt: skip


def page(record, around="<main><h1>Results</h1><div class='list'>{}</div></main>", rows=range(6)):
    records = (record.format(**{k: its[row] for k, its in VALUES.items()}) for row in rows)
    return f"<html><body>{around.format(''.join(records))}</body></html>"


def table(*headers):
    cells = "".join(f"<th>{header}</th>" for header in headers)
    return f"<table><thead><tr>{cells}</tr></thead><tbody>{{}}</tbody></table>"


HEAD = "<h3><a href='/p/{n}'>{title}</a></h3>"
TITLE, PROSE = VALUES["title"][1], VALUES["prose"][1]

LISTS = {
    "films": (
        page("<div>" + HEAD + "<p>{year} · {genre}</p><p>Directed by {person}</p></div>"),
        {"film": TITLE, "year": "2004", "director": "Ben Okafor", "price": None, "rating": None},
    ),
    "films with a year in the title": (
        page("<div><h3><a href='/p/{n}'>{title} ({year})</a></h3><p>{prose}</p></div>"),
        {"year": "2004", "plot": PROSE, "director": None},
    ),
    "events": (
        page(
            "<article><time>{date}</time>" + HEAD + "<p><i class='fa fa-map-marker'></i> {hall}</p>"
            "<p><i class='fa fa-clock'></i> {time}</p><p>From £{price}</p></article>"
        ),
        {"event_name": TITLE, "date": "17 June 2024", "start_time": "8:00 pm",
         "venue": "The Roundhouse", "organizer": None, "phone": None},
    ),
    "homes": (
        page(
            "<div class='card'><a href='/h/{n}'><img src='/i/{n}.jpg'></a><div>${big}</div>"
            "<ul><li>{few} bds</li><li>{couple} ba</li><li>{many} sqft</li></ul>"
            "<address>{street}, {town}</address><div>Listed by {firm}</div></div>"
        ),
        {"price": "$310,500", "bedrooms": "3", "bathrooms": "2", "agent": "Acme Tools",
         "address": "48 Oak Avenue, Denver, CO", "image": "https://a.example/i/2.jpg",
         "year_built": None},
    ),
    "jobs": (
        page(
            "<div class='job'>" + HEAD + "<span data-testid='company-name'>{firm}</span>"
            "<div class='css-1x2y'>{town}</div><div class='css-9k'>${big} a year</div>"
            "<span>Posted {date}</span></div>"
        ),
        {"job_title": TITLE, "employer": "Acme Tools", "location": "Denver, CO",
         "date_posted": "17 June 2024", "deadline": None, "email": None},
    ),
    "packages": (
        page(
            "<a class='snippet' href='/p/{n}'><h3><span class='snippet__name'>{user}</span> "
            "<span class='snippet__version'>{version}</span></h3>"
            "<span class='snippet__created'><time>{date}</time></span>"
            "<p class='snippet__description'>{prose}</p></a>"
        ),
        {"name": "bokafor", "version": "0.9.0", "released": "17 June 2024", "description": PROSE,
         "url": "https://a.example/p/2", "license": None, "downloads": None},
    ),
    "repositories": (
        page(
            "<div>" + HEAD + "<p>{prose}</p><div><span itemprop='programmingLanguage'>{city}</span>"
            "<a href='/p/{n}/stargazers'><svg class='octicon octicon-star'></svg> {many}</a>"
            "<a href='/p/{n}/forks'><svg class='octicon octicon-repo-forked'></svg> {count}</a>"
            "</div></div>"
        ),
        {"language": "Bristol", "stars": "8311", "forks": "340", "price": None, "author": None},
    ),
    "tickets": (
        page(
            "<tr><td>{many}</td><td><a href='/t/{n}'>{title}</a></td><td>{state}</td>"
            "<td>{person}</td><td>{other}</td><td>{date}</td><td>{later}</td></tr>",
            table("#", "Summary", "State", "Reporter", "Assigned to", "Opened", "Last changed"),
        ),
        {"id": "8311", "title": TITLE, "status": "closed", "author": "Ben Okafor",
         "assignee": "Hana Sato", "createdAt": "17 June 2024", "updatedAt": "19 June 2025",
         "priority": None},
    ),
    "courses": (
        page(
            "<div>" + HEAD + "<dl><dt>Level</dt><dd>{level}</dd><dt>Credits</dt><dd>{few}</dd>"
            "<dt>Taught by</dt><dd>{person}</dd><dt>Starts</dt><dd>{date}</dd></dl></div>"
        ),
        {"course": TITLE, "difficulty": "Advanced", "credits": "3", "instructor": "Ben Okafor",
         "start_date": "17 June 2024", "rating": None, "end_date": None},
    ),
    "restaurants": (
        page(
            "<div>" + HEAD + "<div><span aria-label='{stars} star rating' role='img'></span>"
            "<span>({count} reviews)</span></div><p>{street}</p><p>{phone}</p></div>"
        ),
        {"name": TITLE, "review_count": "340", "address": "48 Oak Avenue",
         "phone": "(512) 555-0111", "price": None, "cuisine": None},
    ),
    "people": (
        page(
            "<div><img src='/i/{n}.jpg' alt='{person}'><h4>{person}</h4>"
            "<p class='role'>{level} researcher</p><a href='mailto:{user}@uni.example'>Email</a>"
            "<p>Office: {code}</p></div>"
        ),
        {"name": "Ben Okafor", "position": "Advanced researcher", "email": "bokafor@uni.example",
         "office": "QX-2210", "photo": "https://a.example/i/2.jpg", "phone": None},
    ),
    "papers": (
        page(
            "<div>" + HEAD + "<div class='authors'><a href='/a/{user}'>{person}</a>, "
            "<a href='/a/{code}'>{other}</a></div><p>{prose}</p>"
            "<div><a href='/c/{n}'>Cited by {count}</a> <a href='/f/{n}.pdf'>PDF</a></div></div>"
        ),
        {"title": TITLE, "abstract": PROSE, "citations": "340", "doi": None,
         "pdf_url": "https://a.example/f/2.pdf", "link": "https://a.example/p/2"},
    ),
    "cars": (
        page(
            "<div>" + HEAD + "<ul><li>{year}</li><li>{big} miles</li></ul>"
            "<b>£{many}</b><div class='dealer-name'>{firm}</div></div>"
        ),
        {"year": "2004", "mileage": "310,500 miles", "price": "£8311", "seller": "Acme Tools",
         "color": None, "old_price": None},
    ),
    "a shop": (
        page(
            "<div><p class='x1'>{firm}</p>" + HEAD + "<p><del>${more}</del> <ins>${price}</ins></p>"
            "<p class='stock'>In stock</p><button>Add to cart</button></div>"
        ),
        {"brand": "Acme Tools", "name": TITLE, "price": "$24.50", "old_price": "$34.50",
         "availability": "InStock", "currency": "$", "sku": None, "description": None},
    ),
    "a German shop": (
        page(
            "<div>" + HEAD + "<p>Art.-Nr.: {code}</p><p>Hersteller: {firm}</p>"
            "<p>Gewicht: {few} kg</p><p>{count},90 €</p></div>"
        ),
        {"sku": "QX-2210", "manufacturer": "Acme Tools", "weight": "3 kg", "price": "340,90 €",
         "rating": None},
    ),
    "a blog": (
        page(
            "<article>" + HEAD + "<p>Posted in <a href='/category/{genre}'>{genre}</a> by "
            "<a href='/author/{user}'>{person}</a> on {date}</p><p>{prose}</p>"
            "<a href='/p/{n}#c'>{count} comments</a></article>"
        ),
        {"category": "Comedy", "author": "Ben Okafor", "published": "17 June 2024",
         "excerpt": PROSE, "comment_count": "340", "image": None, "likes": None},
    ),
    "a forum": (
        page(
            "<tr><td><a href='/t/{n}'>{title}</a><br>by <a href='/u/{user}'>{user}</a></td>"
            "<td>{count}</td><td>{many}</td><td>{later}<br>{other}</td></tr>",
            table("Topic", "Replies", "Views", "Last post"),
        ),
        {"title": TITLE, "author": "bokafor", "replies": "340", "views": "8311", "rating": None},
    ),
    "meetings": (
        page(
            "<tr><td>{title}</td><td>{date}</td><td>{hall}</td><td><a href='/a/{n}.pdf'>Agenda</a>"
            "</td><td><a href='/m/{n}.pdf'>Download</a></td></tr>",
            table("Body", "Meeting date", "Where", "", "Minutes"),
        ),
        {"name": TITLE, "date": "17 June 2024", "location": "The Roundhouse", "video_link": None,
         "agenda_link": "https://a.example/a/2.pdf", "minutes_link": "https://a.example/m/2.pdf"},
    ),
    "a league": (
        page(
            "<tr><td>{n}</td><td><a href='/t/{n}'>{hall}</a></td><td>{few}</td><td>{couple}</td>"
            "<td>{count}</td></tr>",
            table("Pos", "Club", "Won", "<abbr title='Lost'>L</abbr>", "Pts"),
        ),
        {"position": "2", "team": "The Roundhouse", "won": "3", "lost": "2", "points": "340",
         "coach": None},
    ),
    "cameras": (
        page(
            "<div>" + HEAD + "<p>{count} megapixels | {few}x optical zoom | {many} g</p></div>"
        ),
        {"model": TITLE, "megapixels": "340 megapixels", "weight": "8311 g", "price": None},
    ),
    "books without classes": (
        page("<p><a href='/b/{n}'>{title}</a><br>by {person}<br>{firm}, {year}<br>${price}</p>"),
        {"title": TITLE, "author": "Ben Okafor", "year": "2004", "price": "$24.50", "isbn": None},
    ),
    "quotations": (
        page("<div><blockquote>{prose}</blockquote><small>by {person}</small></div>"),
        {"quote": PROSE, "author": "Ben Okafor", "date": None},
    ),
    "reviews": (
        page(
            "<div><span class='stars stars-{few}'></span><b>{title}</b><p>{prose}</p>"
            "<span class='user'>{user}</span> <span>{date}</span>"
            "<p>{count} people found this helpful</p></div>"
        ),
        {"rating": "3", "headline": TITLE, "review": PROSE, "reviewer": "bokafor", "price": None},
    ),
    "flights": (
        page(
            "<tr><td>{code}</td><td>{firm}</td><td>{city}</td><td>{time}</td><td>{few}</td></tr>",
            table("Flight", "Airline", "Destination", "Scheduled", "Gate"),
        ),
        {"flight_number": "QX-2210", "airline": "Acme Tools", "destination": "Bristol",
         "time": "8:00 pm", "gate": "3", "terminal": None, "price": None},
    ),
    "songs": (
        page(
            "<div><span>{n}</span><a href='/track/{n}'>{title}</a><a href='/artist/{user}'>{person}"
            "</a><a href='/album/{code}'>{hall}</a><span>{few}:3{n}</span></div>"
        ),
        {"song": TITLE, "artist": "Ben Okafor", "album": "The Roundhouse", "duration": "3:32",
         "genre": None},
    ),
    "wines": (
        page(
            "<div class='wine'><a href='/w/{n}' class='wine-name'>{title}</a>"
            "<span class='wine-grape'>{genre}</span><span class='wineRegion'>{city}</span>"
            "<span class='abv'>1{few}.5%</span></div>"
        ),
        {"wine": TITLE, "grape_variety": "Comedy", "region": "Bristol", "abv": "13.5%",
         "producer": None},
    ),
    "a directory": (
        page(
            "<div><h2>{hall} {n}</h2><p>{street}<br>{town} 8020{n}</p><p>Tel: {phone}</p>"
            "<a href='https://{user}.example/'>Visit website</a></div>"
        ),
        {"business_name": "The Roundhouse 2", "street": "48 Oak Avenue", "city": "Denver",
         "zip": "80202", "phone": "(512) 555-0111", "website": "https://bokafor.example/",
         "fax": None},
    ),
}  # fmt: skip
