"""The manual names what exists, and all of it."""

import re

import pytest

from manual.blocks import PAGES, ROOT, name_of

SOURCE = "\n".join(path.read_text(encoding="utf-8") for path in ROOT.glob("[hs]*_[cdh]*/**/*.py"))
SETTING = r"(?:DEPTA|DIPRE|DEEPWEB|HARVEST)_[A-Z_]+"


def prose(page):
    return re.sub(r"(?ms)^```.*?^```$", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "sample_project/README.md"], ids=name_of
)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\((docs/[\w/-]+\.md)", prose(ROOT / "README.md")))
    assert linked == set(map(name_of, PAGES[1:]))


def test_the_code_names_pages_that_exist():
    scripts = [*ROOT.glob("benchmarks/*.py"), *ROOT.glob("sample_project/**/*.py")]
    code = "\n".join([SOURCE, *(path.read_text(encoding="utf-8") for path in scripts)])
    assert set(re.findall(r"\bdocs/[\w/-]+\.md", code)) <= set(map(name_of, PAGES))


def test_the_settings_page_lists_the_settings_that_are_read():
    listed = set(re.findall(SETTING, prose(ROOT / "docs/reference/settings.md")))
    assert listed == set(re.findall(f"[\"']({SETTING})[\"']", SOURCE))
    assert listed >= {
        name for page in PAGES for name in re.findall(SETTING, page.read_text("utf-8"))
    }
