"""Pages that describe their subject for machines, in the shapes that generators give them."""

import json

from scrapy.http import HtmlResponse, TextResponse


def ld(thing):
    text = thing if isinstance(thing, str) else json.dumps(thing)
    return f'<script type="application/ld+json">{text}</script>'


def meta(tags):
    return "".join(f'<meta property="{key}" content="{text}">' for key, text in tags.items())


def page(heading, head="", body="", url="https://site.example/things/one"):
    html = f"""<html lang="en"><head><title>{heading} | Site</title>{head}</head><body>
    <nav><a href="/">Home</a> <a href="/about">About</a></nav>
    <main><h1>{heading}</h1>{body}</main><footer>© 2024 Site</footer></body></html>"""
    return HtmlResponse(url, body=html, encoding="utf-8")


def answer(value):
    headers = {"Content-Type": "application/json"}
    url = "https://api.example/v1/things/7"
    return TextResponse(url, body=json.dumps(value), encoding="utf-8", headers=headers)


def typed(kind, **properties):
    return {"@type": kind, **properties}


def ref(name):
    return {"@id": f"https://site.example/#{name}"}


FIRM = typed("Organization", **ref("organization"), name="Site", telephone="020 7946 0000", url="/")
CRUMBS = typed(
    "BreadcrumbList",
    itemListElement=[
        typed("ListItem", position=1, name="Home"),
        typed("ListItem", position=2, item={"@id": "/garden", "name": "Garden"}),
        typed("ListItem", position=3, name="Pruning pears"),
    ],
)
POST = page(
    "Pruning pears",
    ld(
        {
            "@graph": [
                typed(
                    "Article",
                    headline="Pruning pears",
                    author=[ref("ann"), ref("bo")],
                    publisher=ref("organization"),
                    image=ref("picture"),
                    datePublished="2024-02-03T09:00:00+00:00",
                    dateModified="2024-05-06T10:00:00+00:00",
                    keywords=["pears", "winter"],
                    commentCount=3,
                ),
                typed("WebPage", name="Pruning pears | Site", description="All about gardens"),
                typed("ImageObject", **ref("picture"), url="/pear.jpg", width=800),
                typed("Person", **ref("ann"), name="Ann Reed", description="Ann grows fruit."),
                typed("Person", **ref("bo"), name="Bo Lund"),
                CRUMBS,
                FIRM,
            ]
        }
    )
    + meta({"twitter:label1": "Est. reading time", "twitter:data1": "4 minutes"}),
)
EVENT = page(
    "Harbour Jazz Night",
    ld(FIRM)
    + ld(
        typed(
            "MusicEvent",
            name="Harbour Jazz Night",
            startDate="2025-06-14T19:30:00+01:00",
            endDate="2025-06-15T01:00:00+01:00",
            eventStatus="https://schema.org/EventScheduled",
            location=typed(
                "Place",
                name="Pier Hall",
                address=typed(
                    "PostalAddress",
                    streetAddress="4 Quay Street",
                    addressLocality="Whitby",
                    postalCode="YO21 1AB",
                    addressCountry="GB",
                ),
            ),
            organizer=typed("Organization", name="Coast Arts", url="https://coast.example/"),
            performer=[typed("MusicGroup", name="The Gulls"), typed("Person", name="Ida Moss")],
            offers=[
                typed("AggregateOffer", lowPrice=12.5, highPrice=30, priceCurrency="GBP"),
                typed("Offer", name="Front row", price=30, priceCurrency="GBP"),
            ],
        )
    ),
)
JOB = page(
    "Night baker",
    ld(
        typed(
            "JobPosting",
            title="Night baker",
            description="&lt;p&gt;You will shape and bake our loaves before dawn.&lt;/p&gt;",
            identifier=typed("PropertyValue", name="Crust & Co", value="JB-2210"),
            datePosted="2025-01-09",
            validThrough="2025-02-28",
            employmentType="FULL_TIME",
            hiringOrganization=typed("Organization", name="Crust & Co", logo="/crust.png"),
            jobLocation=typed(
                "Place",
                address=typed("PostalAddress", addressLocality="Leeds", addressCountry="GB"),
            ),
            baseSalary=typed(
                "MonetaryAmount",
                currency="GBP",
                value=typed("QuantitativeValue", minValue=24000, maxValue=28000, unitText="YEAR"),
            ),
        )
    ),
)
HOUSE = page(
    "Cottage with an orchard",
    ld(typed("RealEstateAgent", name="Vale Homes", telephone="01632 960001", address="1 High St"))
    + ld(
        typed(
            "RealEstateListing",
            name="Cottage with an orchard",
            datePosted="2025-03-01",
            offers=typed("Offer", price=325000, priceCurrency="GBP"),
            about=typed(
                "SingleFamilyResidence",
                numberOfBedrooms=3,
                numberOfBathroomsTotal=2,
                yearBuilt=1911,
                floorSize=typed("QuantitativeValue", value=96, unitCode="MTK"),
                address=typed("PostalAddress", streetAddress="9 Mill Lane", addressLocality="Ely"),
                geo=typed("GeoCoordinates", latitude=52.39, longitude=0.26),
                amenityFeature=[
                    typed("LocationFeatureSpecification", name="Garden", value=True),
                    typed("LocationFeatureSpecification", name="Pool", value=False),
                    typed("LocationFeatureSpecification", name="Garage", value=True),
                ],
            ),
        )
    ),
)
FILM = page(
    "The Long Thaw (2019)",
    ld(
        typed(
            "Movie",
            name="The Long Thaw",
            genre=["Drama", "Mystery"],
            contentRating="PG-13",
            duration="PT1H52M",
            datePublished="2019-11-08",
            director=[typed("Person", name="Mia Holt", url="/people/holt")],
            actor=[typed("Person", name="Tom Ash"), typed("Person", name="Eva Lind")],
            aggregateRating=typed(
                "AggregateRating", ratingValue=7.4, bestRating=10, ratingCount=812
            ),
            review=typed("Review", author="Critic", reviewRating=typed("Rating", ratingValue=3)),
            trailer=typed("VideoObject", name="Trailer", duration="PT2M", uploadDate="2019-06-01"),
        )
    ),
)
RESTAURANT = page(
    "Olive Yard",
    ld(FIRM)
    + ld(
        typed(
            "Restaurant",
            name="Olive Yard",
            servesCuisine="Greek",
            priceRange="££",
            telephone="01632 960123",
            address=typed("PostalAddress", streetAddress="2 Bell Row", addressLocality="Bath"),
            openingHoursSpecification=[
                typed(
                    "OpeningHoursSpecification", dayOfWeek="Friday", opens="12:00", closes="22:00"
                )
            ],
            aggregateRating=typed("AggregateRating", ratingValue="0", reviewCount="0"),
        )
    ),
)
PERSON = page(
    "Dr Lena Voss",
    ld(FIRM)
    + ld(
        typed(
            "ProfilePage",
            mainEntity=typed(
                "Person",
                name="Lena Voss",
                jobTitle="Reader in Geology",
                email="mailto:voss@site.example",
                worksFor=typed("Organization", name="Fen College", telephone="01632 960999"),
            ),
        )
    ),
)
COURSE = page(
    "Statistics for growers",
    ld(
        typed(
            "Course",
            name="Statistics for growers",
            courseCode="ST104",
            provider=typed("Organization", name="Fen College"),
            educationalLevel="Beginner",
            offers=typed("Offer", price=0, priceCurrency="GBP", category="Free"),
            hasCourseInstance=typed(
                "CourseInstance",
                startDate="2025-09-01",
                instructor=typed("Person", name="Lena Voss"),
            ),
        )
    ),
)
CAR = page(
    "2018 Skoda Fabia",
    ld(
        typed(
            ["Product", "Car"],
            name="2018 Skoda Fabia",
            brand=typed("Brand", name="Skoda"),
            model="Fabia",
            vehicleModelDate="2018",
            vehicleIdentificationNumber="TMBEP6NJ0JZ000001",
            mileageFromOdometer=typed("QuantitativeValue", value=41200, unitCode="SMI"),
            vehicleTransmission="Manual",
            vehicleEngine=typed("EngineSpecification", fuelType="Petrol"),
            additionalProperty=[typed("PropertyValue", name="Previous owners", value=2)],
            gtin13="0000000000000",
            color="N/A",
            offers=typed("Offer", price="7995", priceCurrency="GBP", seller=FIRM),
        )
    ),
)
SHIRT = page(
    "Linen shirt",
    ld(
        typed(
            "ProductGroup",
            name="Linen shirt",
            brand=typed("Brand", name="Flax"),
            hasVariant=[
                typed(
                    "Product",
                    name=f"Linen shirt - {size}",
                    sku=f"LS-{size}",
                    offers=typed(
                        "Offer",
                        price=price,
                        availability=f"http://schema.org/{stock}",
                        url=f"/products/shirt?variant={size}",
                    ),
                )
                for size, price, stock in [("S", "40.00", "InStock"), ("L", "45.00", "OutOfStock")]
            ],
        )
    ),
    url="https://site.example/products/shirt?variant=L",
)
KETTLE = page(
    "Copper kettle",
    ld(
        typed(
            "Product",
            name="Copper kettle",
            sku=4471,
            offers=[
                typed(
                    "Offer",
                    availability="https://schema.org/LimitedAvailability",
                    priceSpecification=[
                        typed("UnitPriceSpecification", price="60.00", priceType="ListPrice"),
                        typed("UnitPriceSpecification", price="48.00", priceCurrency="EUR"),
                    ],
                )
            ],
            isRelatedTo=typed("Product", name="Teapot", brand="Pott"),
        )
    ),
)
BOOK = page(
    "Salt Roads",
    body="""<div vocab="https://schema.org/" typeof="Book">
    <meta property="name" content="Salt Roads">
    <span property="author" typeof="Person"><span property="name">Una Pike</span></span>
    <span property="isbn">9780306406157</span> <span property="numberOfPages">312</span>
    <link property="bookFormat" href="https://schema.org/Paperback"></div>""",
)
PAPER = page(
    "Peat depth from radar",
    """<meta name="citation_title" content="Peat depth from radar">
    <meta name="citation_author" content="Voss, Lena">
    <meta name="citation_author" content="Ash, Tom">
    <meta name="citation_author_institution" content="Fen College">
    <meta name="citation_journal_title" content="Wetland Letters">
    <meta name="citation_publication_date" content="2021/04/12">
    <meta name="citation_volume" content="18">
    <meta name="citation_doi" content="10.5555/wl.2021.18">
    <meta name="citation_pdf_url" content="https://site.example/18.pdf">
    <meta name="description" content="The best journals, all in one place">""",
)
PACKAGE = page(
    "tidewatch",
    body="""<p>Tide tables for scripts</p><p>2.4.1</p><p>MIT</p>
    <script id="__NEXT_DATA__" type="application/json">{"props": {"pageProps": {
    "similar": [{"name": "tidewatch-cli", "version": "0.1.0", "license": "GPL"}],
    "package": {"name": "tidewatch", "version": "2.4.1", "license": "MIT", "weeklyDownloads": 5120,
    "summary": "Tide tables for scripts", "maintainer": {"name": "ida", "id": 7},
    "csrfToken": "a8Fk20xPq7Lm33Zt"}}}}</script>""",
)
LAMP = page(
    "Brass lamp",
    body="""<p>£129.00</p><p>Glow</p><script>var product = {"id": 7712345, "title": "Brass lamp",
    "vendor": "Glow", "price": 12900, "compare_at_price": 15900, "available": true,
    "variants": [{"id": 1234567, "sku": "BL-1", "price": 12900, "barcode": ""}]};</script>""",
)
ISSUE = answer(
    {
        "status": "ok",
        "meta": {"took": 3},
        "data": {
            "issue": {
                "number": 7,
                "title": "Crash on empty file",
                "state": "open",
                "createdAt": "2024-08-01T10:00:00Z",
                "user": {"login": "ida", "id": 99},
                "labels": [{"id": 1, "name": "bug"}, {"id": 2, "name": "parser"}],
                "assignee": None,
                "comments": [
                    {"id": n, "body": f"Me too, on day {n}", "user": {"login": f"u{n}"}}
                    for n in range(5)
                ],
            }
        },
    }
)

#: What a person would take from each of them.
ITEMS = {
    "POST": {
        "title": "Pruning pears",
        "authors": ["Ann Reed", "Bo Lund"],
        "date_published": "2024-02-03T09:00:00+00:00",
        "category": "Garden",
        "tags": ["pears", "winter"],
        "image": "https://site.example/pear.jpg",
        "reading_time": "4 minutes",
        "phone": None,
        "description": None,
    },
    "EVENT": {
        "event_name": "Harbour Jazz Night",
        "start_date": "2025-06-14T19:30:00+01:00",
        "start_time": "19:30",
        "venue": "Pier Hall",
        "address": "4 Quay Street, Whitby, YO21 1AB, GB",
        "city": "Whitby",
        "organizer": "Coast Arts",
        "performers": ["The Gulls", "Ida Moss"],
        "price": "12.5",
        "phone": None,
    },
    "JOB": {
        "job_title": "Night baker",
        "company": "Crust & Co",
        "location": "Leeds, GB",
        "salary": "GBP 24000–28000 per year",
        "salary_max": "28000",
        "closing_date": "2025-02-28",
        "job_id": "JB-2210",
        "description": "You will shape and bake our loaves before dawn.",
    },
    "HOUSE": {
        "price": "325000",
        "bedrooms": "3",
        "bathrooms": "2",
        "floor_area": "96 m²",
        "address": "9 Mill Lane, Ely",
        "year_built": "1911",
        "amenities": ["Garden", "Garage"],
    },
    "FILM": {
        "year": "2019",
        "genres": ["Drama", "Mystery"],
        "director": "Mia Holt",
        "cast": ["Tom Ash", "Eva Lind"],
        "runtime": "PT1H52M",
        "rating": "7.4",
        "content_rating": "PG-13",
        "author": None,
    },
    "RESTAURANT": {
        "cuisine": "Greek",
        "price_range": "££",
        "phone": "01632 960123",
        "opening_hours": "Friday 12:00–22:00",
        "rating": None,
        "website": None,
    },
    "PERSON": {
        "name": "Lena Voss",
        "job_title": "Reader in Geology",
        "email": "voss@site.example",
        "employer": "Fen College",
        "phone": None,
    },
    "COURSE": {
        "course_code": "ST104",
        "provider": "Fen College",
        "level": "Beginner",
        "price": "0",
        "instructor": "Lena Voss",
        "duration": None,
    },
    "CAR": {
        "make": "Skoda",
        "year": "2018",
        "vin": "TMBEP6NJ0JZ000001",
        "mileage": "41200 miles",
        "fuel_type": "Petrol",
        "gtin": None,
        "color": None,
    },
    "SHIRT": {"brand": "Flax", "sku": "LS-L", "price": "45.00", "availability": "OutOfStock"},
    "KETTLE": {"price": "48.00", "old_price": "60.00", "currency": "EUR", "brand": None},
    "BOOK": {"author": "Una Pike", "isbn": "9780306406157", "pages": "312", "price": None},
    "PAPER": {
        "authors": ["Voss, Lena", "Ash, Tom"],
        "journal": "Wetland Letters",
        "year": "2021",
        "doi": "10.5555/wl.2021.18",
        "pdf_url": "https://site.example/18.pdf",
        "abstract": None,
    },
    "PACKAGE": {"version": "2.4.1", "license": "MIT", "maintainer": "ida"},
    "LAMP": {"price": "£129.00", "old_price": "159.00", "sku": "BL-1", "gtin": None},
    "ISSUE": {
        "id": 7,
        "title": "Crash on empty file",
        "state": "open",
        "author": "ida",
        "labels": ["bug", "parser"],
        "assignee": None,
    },
}
