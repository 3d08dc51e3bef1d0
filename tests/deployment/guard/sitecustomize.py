"""Notes each host that a process looks up or connects to, and refuses all but loopback."""

import os
import sys


def watch(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    with open(os.environ["HOSTS_LOG"], "a") as log:  # noqa: PTH123
        print(host, file=log)
    if host != "127.0.0.1":
        raise PermissionError(f"The tests stay on loopback: {host}")


sys.addaudithook(watch)
