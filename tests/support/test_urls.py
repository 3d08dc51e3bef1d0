"""The shapes of URLs, as templates, patterns and the state of a form store them."""

import pytest

from harvest_core.page import urls


@pytest.mark.parametrize(
    ("shape", "path", "stored"),
    [
        (urls.section_of, "/shop24/tea/page/2?sort=new", "/shop0/*"),
        (urls.section_of, "/index.php", "/"),
        (urls.section_of, "/list;jsessionid=A1", "/list"),
        (urls.folder_of, "/books/emma/", "books/2"),
        (urls.folder_of, "/emma", "/1"),
        (urls.folder_of, "/view.php?id=3", "view.php/1"),
        (urls.without_numbers, "/b/emma-12?v=3&lang=en", "http://a1.test/b/#?v=#&lang=en"),
        (urls.route_of, "?page=2", "/"),
        (urls.depth_of, "/books/index.html?page=2", 2),
    ],
)
def test_the_spelling_of_a_shape(shape, path, stored):
    assert shape(f"http://a1.test{path}") == stored
