"""What HTTP statuses say about a page that was asked for."""

#: Those of a dead link.
GONE = (404, 410)
#: How sites answer a parameter that they do not know, or a page past the last.
REFUSALS = (*GONE, 400, 416, 422)
