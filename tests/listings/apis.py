"""Imitations of the ways in which APIs page. Each takes the records and a request's values."""

import json
import re
from urllib.parse import parse_qsl, urlsplit

from harness import Reply
from listings.series import name

#: By name: the function, the first request's query, and its body if it is a POST.
APIS = {}


def lamps(count, first=1000):
    numbers = range(first, first + count)
    return [
        {"id": n, "title": name(n), "price": n % 89 + 0.5, "maker": name(-n)[:6]} for n in numbers
    ]


def as_json(value, status=200, **headers):
    headers = {key.replace("_", "-"): text for key, text in headers.items()}
    return Reply(json.dumps(value), status, {"Content-Type": "application/json", **headers})


def answer(function, records, target, body=b""):
    values = dict(parse_qsl(urlsplit(target).query))
    values |= json.loads(body) if body.startswith(b"{") else dict(parse_qsl(body.decode()))
    reply = function(records, values)
    return reply if isinstance(reply, Reply) else as_json(reply)


def api(query="", body=None):
    def register(function):
        text = body if isinstance(body, str | None) else json.dumps(body)
        APIS[function.__name__] = function, query, text
        return function

    return register


def page_of(records, number, size=10):
    return records[(int(number) - 1) * size :][:size]


def ten_from(records, start):
    """With the token for the rest, if there is a rest."""
    start = int(str(start or 0).strip("tok="))
    return records[start : start + 10], f"tok{start + 10}==" if records[start + 10 :] else None


def after(records, last):
    return [one for one in records if one["id"] > int(last or 0)]


@api()
def django(records, asked):
    n = int(asked.get("page", 1))
    following = f"?page={n + 1}" if page_of(records, n + 1) else None
    return {"count": len(records), "next": following, "results": page_of(records, n)}


@api()
def link_header(records, asked):
    n = int(asked.get("p_", 1))
    link = f'<?p_={n + 1}>; rel="next"' if page_of(records, n + 1) else '<?p_=1>; rel="first"'
    return as_json(page_of(records, n), Link=link)


@api()
def hal(records, asked):
    part, token = ten_from(records, asked.get("at"))
    links = {"self": {"href": "?"}} | ({"next": {"href": f"?at={token}"}} if token else {})
    return {"_embedded": {"lamps": part}, "_links": links}


@api("?apiKey=k1")
def next_address_without_the_key(records, asked):
    part, token = ten_from(records, asked.get("cursor"))
    found = {"results": part} | ({"next_url": f"?cursor={token}"} if token else {})
    return found if asked.get("apiKey") == "k1" else as_json({}, 401)


@api()
def wordpress(records, asked):
    if not (part := page_of(records, asked.get("page", 1))):
        return as_json({"code": "rest_post_invalid_page_number"}, 400)
    return as_json(part, X_WP_Total=len(records), X_WP_TotalPages=-(-len(records) // 10))


@api("?page=1")
def bare_array(records, asked):
    return page_of(records, asked["page"])


@api("?page=1")
def not_found_past_the_end(records, asked):
    return page_of(records, asked["page"]) or as_json({"detail": "Invalid page."}, 404)


@api("?page=1")
def repeats_its_last_page(records, asked):
    return {"items": page_of(records, min(int(asked["page"]), -(-len(records) // 10)))}


@api("?page=1")
def ignores_the_page(records, asked):
    return {"items": records}


@api()
def unasked_pages_from_zero(records, asked):
    return {"items": page_of(records, int(asked.get("page", 0)) + 1)}


@api()
def unasked_skip(records, asked):
    if set(asked) - {"skip"}:
        return as_json({"message": "Unknown parameter"}, 400)
    return {"total": len(records), "products": ten_from(records, asked.get("skip"))[0]}


@api()
def spring(records, asked):
    n = int(asked.get("page", 0))
    pageable = {"pageNumber": n, "pageSize": 10, "offset": 10 * n}
    totals = {"totalElements": len(records), "totalPages": -(-len(records) // 10)}
    last = not page_of(records, n + 2)
    return {"content": page_of(records, n + 1), "pageable": pageable, "last": last, **totals}


@api("?q=lamp")
def solr(records, asked):
    start = int(asked.get("start", 0))
    found = {"numFound": len(records), "start": start, "docs": ten_from(records, start)[0]}
    return {"responseHeader": {"status": 0}, "response": found}


@api("?limit=1000&offset=0")
def caps_the_limit(records, asked):
    return {"total": len(records), "data": ten_from(records, asked["offset"])[0]}


@api("?startIndex=1&count=10")
def offset_from_one(records, asked):
    part = ten_from(records, int(asked["startIndex"]) - 1)[0]
    return {"totalResults": len(records), "Resources": part}


@api("?_start=0&_end=10")
def range_of_rows(records, asked):
    return records[int(asked["_start"]) : int(asked["_end"])]


@api("?$limit=10")
def socrata(records, asked):
    return ten_from(records, asked.get("$offset"))[0]


@api("?where=1")
def arcgis(records, asked):
    part, token = ten_from(records, asked.get("resultOffset"))
    more = {"exceededTransferLimit": True} if token else {}
    return {"features": [{"attributes": one} for one in part], **more}


@api()
def page_token(records, asked):
    part, token = ten_from(records, asked.get("pageToken"))
    return {"items": part} | ({"nextPageToken": token} if token else {})


@api()
def slack(records, asked):
    part, token = ten_from(records, asked.get("cursor"))
    return {"ok": True, "members": part, "response_metadata": {"next_cursor": token or ""}}


@api()
def token_under_another_name(records, asked):
    part, token = ten_from(records, asked.get("pagination_token"))
    return {"data": part, "meta": {"result_count": len(part), "next_token": token}}


@api()
def reddit(records, asked):
    part, token = ten_from(records, asked.get("after"))
    return {"data": {"after": token, "children": [{"kind": "t3", "data": one} for one in part]}}


@api()
def airtable(records, asked):
    part, token = ten_from(records, asked.get("offset"))
    return {"records": part} | ({"offset": token} if token else {})


@api("?list=allpages")
def mediawiki(records, asked):
    part, token = ten_from(records, asked.get("apcontinue"))
    more = {"continue": {"apcontinue": token, "continue": "-||"}} if token else {}
    return {"batchcomplete": "", **more, "query": {"allpages": part}}


@api()
def stripe(records, asked):
    rest = after(records, asked.get("starting_after"))
    return {"object": "list", "has_more": len(rest) > 10, "data": rest[:10]}


@api("?since_id=0")
def since_the_last_id(records, asked):
    return {"products": after(records, asked["since_id"])[:10]}


@api("?blatt=1&kind=4")
def page_under_any_name(records, asked):
    return {"total": len(records), "items": page_of(records, asked.get("blatt", 1))}


@api(body={"requests": [{"indexName": "lamps", "params": "query=&hitsPerPage=10"}]})
def algolia(records, asked):
    n = int(dict(parse_qsl(asked["requests"][0]["params"])).get("page", 0))
    counts = {"nbHits": len(records), "page": n, "nbPages": -(-len(records) // 10)}
    return {"results": [{"hits": page_of(records, n + 1), **counts, "hitsPerPage": 10}]}


@api(body={"query": {"match_all": {}}, "size": 10, "from": 0})
def elasticsearch(records, asked):
    hits = [{"_id": str(one["id"]), "_source": one} for one in ten_from(records, asked["from"])[0]]
    return {"took": 3, "hits": {"total": {"value": len(records), "relation": "eq"}, "hits": hits}}


@api(body={"size": 10, "search_after": [0]})
def search_after(records, asked):
    part = after(records, asked["search_after"][0])[:10]
    return {"hits": {"hits": [{"_source": one, "sort": [one["id"]]} for one in part]}}


@api(body={"limit": 10, "offset": 0, "searchText": ""})
def total_only_at_first(records, asked):
    total = 0 if asked["offset"] else len(records)
    return {"total": total, "jobPostings": ten_from(records, asked["offset"])[0]}


@api(body="draw=1&start=0&length=10")
def datatables(records, asked):
    return {"recordsTotal": len(records), "data": ten_from(records, asked["start"])[0]}


@api(body={"page_size": 10})
def notion(records, asked):
    part, token = ten_from(records, asked.get("start_cursor"))
    return {"results": part, "next_cursor": token, "has_more": bool(token)}


@api(
    body={"query": "query L($c: String) { lamps(first: 10, after: $c) { edges { node { id } } } }"}
)
def relay(records, asked):
    part, token = ten_from(records, asked.get("variables", {}).get("c"))
    info = {"hasNextPage": bool(token), "endCursor": token or "end"}
    return {"data": {"lamps": {"edges": [{"node": one} for one in part], "pageInfo": info}}}


@api(body={"query": "query L($n: Int) { lamps(page: $n) { info { next } } }", "variables": {}})
def graphql_pages(records, asked):
    n = asked["variables"].get("n", 1)
    info = {"count": len(records), "next": n + 1 if page_of(records, n + 1) else None}
    return {"data": {"lamps": {"info": info, "results": page_of(records, n)}}}


@api("?operationName=Lamps&variables=%7B%22first%22%3A10%7D")
def stored_graphql(records, asked):
    part, token = ten_from(records, json.loads(asked["variables"]).get("after"))
    info = {"hasNextPage": bool(token), "endCursor": token}
    return {"data": {"lamps": {"nodes": part, "pageInfo": info}}}


@api()
def atom(records, asked):
    part, token = ten_from(records, asked.get("at"))
    entry = '<entry><title>{title}</title><id>urn:{id}</id><link href="/l/{id}"/></entry>'
    link = f'<link rel="next" href="?at={token}"/>' if token else ""
    entries = "".join(entry.format(**one) for one in part)
    feed = f'<feed xmlns="http://www.w3.org/2005/Atom"><title>Lamps</title>{link}{entries}</feed>'
    return Reply(feed, headers={"Content-Type": "application/atom+xml"})


@api(body={"query": "{ lamps(limit: 10, offset: 0) { id pictures(limit: 1) { url } } }"})
def graphql_without_variables(records, asked):
    start = re.search(r"offset: (\d+)", asked["query"])[1]
    return {"data": {"lamps": ten_from(records, start)[0]}}


@api(body={"query": "{ lamps(first: 10) { nodes { id } } }"})
def relay_without_variables(records, asked):
    cursor = re.search(r'first: 10, after: "(.*)"', asked["query"])
    part, token = ten_from(records, cursor and cursor[1])
    info = {"hasNextPage": bool(token), "endCursor": token}
    return {"data": {"lamps": {"nodes": part, "pageInfo": info}}}


@api("?page=1")
def null_for_no_records(records, asked):
    return {"message": "Erfolg", "lamps": page_of(records, asked["page"]) or None}


@api()
def address_under_any_name(records, asked):
    part, token = ten_from(records, asked.get("k"))
    return {"treffer": part, "mehr": token and f"?k={token}"}


@api()
def cursor_under_any_name(records, asked):
    part, token = ten_from(records, asked.get("suite"))
    return {"total": len(records), "liste": part, "suite": token}
