from contextlib import suppress
from threading import Event

from demo_site.server import serving

with serving(port=8765) as url, suppress(KeyboardInterrupt):
    print(f"Serving {url} until Ctrl-C")
    Event().wait()
