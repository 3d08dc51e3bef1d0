import os

BOT_NAME = "airports"
SPIDER_MODULES = ["airports.spiders"]

ADDONS = {"scrapy_harvest.Addon": 100}

# Where `python -m demo_site` serves, unless a spider is given `-a site=URL`.
# It is your own site, so the crawls need no delay.
DEMO_SITE = os.environ.get("DEMO_SITE", "http://127.0.0.1:8765")

ROBOTSTXT_OBEY = True
FEED_EXPORT_ENCODING = "utf-8"
LOG_LEVEL = "INFO"
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
