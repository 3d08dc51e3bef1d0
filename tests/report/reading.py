"""Reading a report as a person would."""

from parsel import Selector

REPORT = {"HARVEST_REPORT": "report.html"}
GOOD, DOUBTFUL, BAD = "This run looks good", "This run needs a look", "This run has problems"


class Shown:
    def __init__(self, scrapy, name="report.html"):
        self.html = (scrapy.directory / name).read_text(encoding="utf-8")
        self.css = Selector(self.html).css
        self.headline = self.texts("h1")[0]
        self.findings = [text.removesuffix(" Show") for text in self.texts("#verdict li")]

    def texts(self, css):
        return [words(found) for found in self.css(css)]

    def table(self, css):
        return [[words(cell) for cell in row.css("td")] for row in self.css(f"{css} tbody tr")]

    def fills(self, css):
        return {words(li.css("bdi")): words(li.css("span")) for li in self.css(f"{css} .fills li")}


def words(selector):
    return selector.xpath("normalize-space()").get()
