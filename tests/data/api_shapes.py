"""Answers in the manner of well-known APIs, each around the same books."""

ADJECTIVES = ["Silent", "Crooked", "Last", "Burning", "Hollow", "Paper", "Northern"]
NOUNS = ["Harbour", "Orchard", "Lantern", "Railway", "Kingdom"]


def title(n):
    return f"The {ADJECTIVES[n % 7]} {NOUNS[n % 5]} {n}"


def books(count, first=0):
    return [
        {"id": 100 + n, "title": title(n), "price": 5.5 + n, "url": f"/books/book-no-{n}"}
        for n in range(first, first + count)
    ]


def options(count, name="Genre"):
    return [{"id": f"g{n}", "label": f"{name} {n}", "count": 900 - n} for n in range(count)]


def user(n):
    links = {f"{part}_url": f"/users/u{n}/{part}" for part in "abcdefghijkl"}
    return {"login": f"u{n}", "id": n, **links}


def variants(book):
    return [
        {
            "id": book["id"] * 10 + n,
            "title": f"Hardback, edition number {n}",
            "sku": f"B-{book['id']}-{n}",
            "price": 9 + n,
            "grams": 200 + 7 * n,
            "updated_at": f"2024-01-0{n + 1}",
        }
        for n in range(6)
    ]


def rows(records):
    return [list(one.values()) for one in records]


NAMES = ["id", "title", "price", "url"]

# name: (the answer around the records, the total that it states)
SHAPES = {
    "bare array": (lambda r: r, None),
    "github": (
        lambda r: {
            "total_count": 240,
            "incomplete_results": False,
            "items": [
                {**b, "user": user(b["id"]), "labels": options(3), "assignees": [user(1), user(2)]}
                for b in r
            ],
        },
        240,
    ),
    "algolia": (
        lambda r: {
            "results": [
                {"hits": r, "nbHits": 240, "page": 0, "nbPages": 20, "index": "books"},
                {"hits": books(1, 70), "nbHits": 900, "page": 0, "nbPages": 900, "index": "books"},
            ]
        },
        240,
    ),
    "meilisearch": (
        lambda r: {"results": [{"indexUid": "b", "hits": r, "limit": 12, "totalHits": 240}]},
        240,
    ),
    "typesense": (
        lambda r: {
            "facet_counts": [{"field_name": "genre", "counts": options(30)}],
            "found": 240,
            "out_of": 9000,
            "page": 1,
            "hits": [{"document": b, "highlights": [], "text_match": b["id"]} for b in r],
        },
        240,
    ),
    "elasticsearch": (
        lambda r: {
            "took": 3,
            "_shards": {"total": 500, "failed": 0},
            "hits": {
                "total": {"value": 240, "relation": "eq"},
                "hits": [{"_id": f"x{b['id']}", "_score": b["price"], "_source": b} for b in r],
            },
            "aggregations": {"genre": {"doc_count": 900, "buckets": options(40)}},
        },
        240,
    ),
    "solr": (
        lambda r: {
            "responseHeader": {"status": 0, "params": {"rows": "500"}},
            "response": {"numFound": 240, "start": 0, "docs": r},
        },
        240,
    ),
    "shopify": (
        lambda r: {"products": [{**b, "vendor": "V", "variants": variants(b)} for b in r]},
        None,
    ),
    "wordpress": (
        lambda r: [
            {**b, "_links": {k: [{"href": f"/{k}/{b['id']}"}] for k in ("self", "about", "author")}}
            for b in r
        ],
        None,
    ),
    "django": (lambda r: {"count": 240, "next": "/?page=2", "previous": None, "results": r}, 240),
    "spring": (
        lambda r: {
            "content": r,
            "pageable": {"offset": 0, "pageSize": 12},
            "totalPages": 20,
            "totalElements": 240,
            "number": 0,
            "numberOfElements": len(r),
        },
        240,
    ),
    "laravel": (
        lambda r: {
            "data": r,
            "meta": {
                "last_page": 20,
                "links": [
                    {"url": f"/?p={n}", "label": str(n), "active": n == 1} for n in range(15)
                ],
                "total": 240,
            },
        },
        240,
    ),
    "odata 2": (lambda r: {"d": {"results": r, "__count": "240"}}, 240),
    "odata 4": (lambda r: {"@odata.count": 240, "value": r}, 240),
    "hal": (lambda r: {"_embedded": {"books": r}, "count": len(r), "total": 240}, 240),
    "hydra": (lambda r: {"hydra:member": r, "hydra:totalItems": 240}, 240),
    "json:api": (
        lambda r: {
            "data": [{"type": "books", "id": str(b["id"]), "attributes": b} for b in r],
            "included": [{"type": "users", "id": n, "attributes": user(n)} for n in range(40)],
            "meta": {"page": {"total": 240, "limit": 12}},
        },
        240,
    ),
    "graphql": (
        lambda r: {
            "data": {
                "shelf": {
                    "name": "Fiction",
                    "books": {
                        "totalCount": 240,
                        "pageInfo": {"hasNextPage": True},
                        "edges": [{"cursor": f"c{b['id']}", "node": b} for b in r],
                    },
                }
            }
        },
        240,
    ),
    "hasura": (
        lambda r: {"data": {"books": r, "books_aggregate": {"aggregate": {"count": 240}}}},
        240,
    ),
    "reddit": (
        lambda r: {
            "kind": "Listing",
            "data": {
                "after": "t3_x",
                "dist": 25,
                "children": [{"kind": "t3", "data": b} for b in r],
            },
        },
        None,
    ),
    "stripe": (lambda r: {"object": "list", "data": r, "has_more": True}, None),
    "ckan": (
        lambda r: {
            "success": True,
            "result": {
                "count": 240,
                "results": [{**b, "resources": variants(b)} for b in r],
                "search_facets": {"tags": {"items": options(50)}},
            },
        },
        240,
    ),
    "geojson": (
        lambda r: {
            "numberMatched": 240,
            "numberReturned": len(r),
            "features": [
                {"properties": b, "geometry": {"coordinates": [[[n, b["id"]] for n in range(30)]]}}
                for b in r
            ],
        },
        240,
    ),
    "arcgis": (
        lambda r: {
            "fields": [{"name": f"F{n}", "alias": f"Field {n}", "length": n} for n in range(30)],
            "features": [{"attributes": b} for b in r],
        },
        None,
    ),
    "greenhouse": (lambda r: {"jobs": r, "meta": {"total": 240}}, 240),
    "workday": (
        lambda r: {"total": 240, "jobPostings": r, "facets": [{"values": options(60)}]},
        240,
    ),
    "airtable": (lambda r: {"records": [{"id": f"rec{b['id']}", "fields": b} for b in r]}, None),
    "contentful": (
        lambda r: {
            "total": 240,
            "items": [{"sys": {"id": f"s{b['id']}", "revision": b["id"]}, "fields": b} for b in r],
            "includes": {"Asset": [{"fields": b} for b in books(40, 50)]},
        },
        240,
    ),
    "spotify": (
        lambda r: {
            "name": "Reading list",
            "id": "p1",
            "uri": "x:p1",
            "href": "/p1",
            "type": "list",
            "followers": {"total": 9999},
            "tracks": {
                "items": [{"added_at": f"2020-01-{b['id']}", "track": b} for b in r],
                "limit": 12,
                "total": 240,
            },
        },
        240,
    ),
    "jira": (lambda r: {"startAt": 0, "maxResults": 500, "total": 240, "issues": r}, 240),
    "salesforce": (lambda r: {"totalSize": 240, "done": False, "records": r}, 240),
    "flickr": (lambda r: {"photos": {"page": 1, "pages": 20, "total": "240", "photo": r}}, 240),
    "mediawiki": (lambda r: {"query": {"searchinfo": {"totalhits": 240}, "search": r}}, 240),
    "world bank": (lambda r: [{"page": 1, "pages": 20, "per_page": "12", "total": 240}, r], 240),
    "itunes": (lambda r: {"resultCount": len(r), "results": r}, None),
    "own noun": (lambda r: {"books": r, "total_books": 240, "total_authors": 900}, 240),
    "keyed by id": (lambda r: {"result": {str(b["id"]): b for b in r}}, None),
    "keyed by slug": (lambda r: {"books": {"-".join("a" * (b["id"] - 98)): b for b in r}}, None),
    "datasette": (
        lambda r: {"rows": rows(r), "columns": NAMES, "filtered_table_rows_count": 240},
        240,
    ),
    "datatables": (
        lambda r: {"draw": 1, "recordsTotal": 900, "recordsFiltered": 240, "data": r},
        240,
    ),
    "socrata": (
        lambda r: {
            "meta": {"view": {"name": "Books", "columns": [{"fieldName": n} for n in NAMES]}},
            "data": rows(r),
        },
        None,
    ),
    "sheets": (lambda r: {"range": "A1:D9", "values": [NAMES, *rows(r)]}, None),
    "columns": (lambda r: {"unit": "EUR", "daily": {k: [b[k] for b in r] for k in NAMES}}, None),
    "beside recommendations": (
        lambda r: {"products": r, "recommendedProducts": books(30, 50), "numResults": 240},
        240,
    ),
    "beside a menu": (
        lambda r: {"layout": {"categories": books(60, 50)}, "listing": {"items": r, "total": 240}},
        240,
    ),
    "german": (lambda r: {"ergebnisse": r, "maxErgebnisse": 500, "gesamtAnzahl": 240}, 240),
}
