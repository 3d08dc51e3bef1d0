"""The Redis client. Its errors name the server and the cause, and never the password."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn
from urllib.parse import urlsplit

from scrapy.settings import BaseSettings

from harvest_core.crawl.scheduling import NEEDS_REDIS, shares_queue
from harvest_core.crawl.team import ClusterError

if TYPE_CHECKING:
    from collections.abc import Callable


class Connection:
    """After one failure every call on `client` fails, since what was stored is no longer known."""

    def __init__(self, settings: BaseSettings) -> None:
        #: What went wrong, as a sentence.
        self.failure: str | None = None
        self.client: Any = _client_for(settings)
        place = self.client.connection_pool.connection_kwargs
        self.address = place.get("path") or f"{place.get('host')}:{place.get('port', 6379)}"
        self._guard(self.client, "execute_command")
        self.client.pipeline = partial(self._pipeline, self.client.pipeline)

    def fail(self, cause: object) -> NoReturn:
        self.failure = self.failure or f"Cannot use Redis at {self.address}: {cause}"
        raise ClusterError(self.failure) from None

    def call(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Call something that talks to Redis."""
        from redis.exceptions import NoScriptError, RedisError, WatchError

        if self.failure:
            raise ClusterError(self.failure)
        try:
            return function(*args, **kwargs)
        except (NoScriptError, WatchError):  # the client's cues to try again
            raise
        except RedisError as error:
            self.fail(error)

    def _pipeline(self, build: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        pipeline = build(*args, **kwargs)
        self._guard(pipeline, "execute")
        self._guard(pipeline, "immediate_execute_command")
        return pipeline

    def _guard(self, owner: object, method: str) -> None:
        setattr(owner, method, partial(self.call, getattr(owner, method)))


def _client_for(settings: BaseSettings) -> Any:
    try:
        from redis.backoff import NoBackoff
        from redis.retry import Retry
        from scrapy_redis.connection import get_redis_from_settings
    except ImportError:
        raise ClusterError(NEEDS_REDIS) from None
    name = "HARVEST_REDIS_URL" if settings["HARVEST_REDIS_URL"] else "REDIS_URL"
    url = settings[name]
    if shares_queue(settings) and url != settings["REDIS_URL"]:
        raise ClusterError(
            "With scrapy-redis's scheduler, name the server in REDIS_URL, not HARVEST_REDIS_URL"
        )
    # A command that is sent again may have run already, and would then answer "seen before".
    fixed = {"decode_responses": False, "retry_on_timeout": False, "retry": Retry(NoBackoff(), 0)}
    own = {key: settings[key] for key in ("REDIS_HOST", "REDIS_PORT", "REDIS_DB") if not url}
    own |= {"REDIS_URL": url, "REDIS_PARAMS": settings.getdict("REDIS_PARAMS") | fixed}
    try:
        if url and not _is_sound(str(url)):
            raise ValueError
        return get_redis_from_settings(BaseSettings(own))
    except ValueError:  # its text may quote the password
        raise ClusterError(
            f"{name} must be like redis://:password@host:6379/0, with any / ? # or @ in the "
            "password percent-encoded"
        ) from None


def _is_sound(url: str) -> bool:
    """The client would take a part of a raw password for the host, or fall back to localhost."""
    parts = urlsplit(url)
    if parts.scheme == "unix":
        return not parts.hostname and not parts.fragment
    return bool(parts.hostname) and "@" not in parts.path + parts.query + parts.fragment
