import dataclasses
import sys
import zipfile

import attrs
import pydantic
import pytest
import scrapy
from scrapy.settings import Settings

from harvest_core.crawl.settings import SettingError
from scrapy_dipre.inputs.seeds import read_seeds

WANTED = [("Émile, or On Education", "Rousseau"), ("1984", "George Orwell")]
CLEAN = 'title,author\n"Émile, or On Education",Rousseau\n1984,George Orwell\n'
LINES = [
    '{"title": "Émile, or On Education", "author": "Rousseau", "_url": "http://a.test/"}',
    '{"author": ["George Orwell"], "title": 1984}',
]


def read(source, **settings):
    relation = read_seeds(Settings({"DIPRE_SEEDS": source, **settings})).relation
    assert relation.fields == ("title", "author")
    return [seed.values for seed in relation.seeds]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        "title\tauthor\nÉmile, or On Education\tRousseau\n1984\tGeorge Orwell".encode("utf-16"),
        "sep=;\ntitle;author\nÉmile, or On Education;Rousseau\n1984;George Orwell".encode(),
        "Mine\n\ntitle;author;\nÉmile, or On Education;Rousseau\n;\n1984;George Orwell".encode(),
        b'title, author\n"&Eacute;mile, or On Education", Rousseau\n1984, George  Orwell',
        "\n\n".join(LINES).encode(),
        f"[{', '.join(LINES)}]".encode("utf-8-sig"),
        f'{{"books": [{", ".join(LINES)}]}}'.encode(),
    ],
)  # fmt: skip
def test_files_as_people_save_them(tmp_path, content):
    (tmp_path / "seeds").write_bytes(content)
    assert read(tmp_path / "seeds") == WANTED


class ScrapyBook(scrapy.Item):
    title = scrapy.Field()
    author = scrapy.Field()


class PydanticBook(pydantic.BaseModel):
    title: str
    author: str


@pytest.mark.parametrize(
    "kind",
    [
        dict,
        ScrapyBook,
        PydanticBook,
        dataclasses.make_dataclass("Book", ["title", "author"]),
        attrs.make_class("Book", ["title", "author"]),
    ],
)
def test_lists_of_items(kind):
    assert read([kind(title=title, author=author) for title, author in WANTED]) == WANTED


def test_a_list_given_as_a_string():
    assert read(f"[{', '.join(LINES)}]") == WANTED


def test_a_file_in_the_project_s_zipped_package(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "project.egg", "w") as egg:
        egg.writestr("zipped_project/__init__.py", "")
        egg.writestr("zipped_project/data/seeds.csv", CLEAN)
    monkeypatch.syspath_prepend(tmp_path / "project.egg")
    for name in ("data/seeds.csv", "zipped_project/data/seeds.csv"):
        assert read(name, SPIDER_MODULES=["zipped_project.spiders"]) == WANTED
    del sys.modules["zipped_project"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "there are none"),
        (b"title,author\n", "there are none"),
        (b"title\nEmma\n", "2 to 30 fields"),
        (b"title,title\nEmma,Austen\n", "two columns are named 'title'"),
        (b"title,author\nEmma,Austen\nUlysses,\n", "line 3 has no value for 'author'"),
        (b"title,author\nEmma,Austen\nI, Robot,Asimov\n", "line 3 has more values"),
        (b"title,author\nEmma,Austen, Jane\nUlysses,Joyce, James\n", "line 2 has more values"),
        (b"Book,,Shop\ntitle,author,price\nEmma,Austen,7\n", "column 2 has no name"),
        (b"1984,George Orwell\nEmma,Jane Austen\n", "must name the fields"),
        (b"Emma,Jane Austen\nUlysses,James Joyce\n", "'Jane Austen' on line 1 looks like a value"),
        (b"Emma,Austen\nPersuasion,Austen\n", "must name the fields"),
        (b"Lamp,$7.50\nDesk,$90\n", "must name the fields"),
        (b"title,author,_url\nEmma,Austen,/emma\n", "_url in line 2"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (b"PK\x03\x04\x14\x00\x06\x00\x08\x00", "a workbook"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "a workbook"),
        (b'<?xml version="1.0"?>\n<Workbook>', "a workbook"),
        (b'[{"title": "Emma"', "not valid JSON"),
        (b'[["Emma", "Austen"]]', "seed 1 has no named fields"),
    ],
)
def test_bad_files_are_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "seeds").write_bytes(content)
    with pytest.raises(SettingError, match=cause):
        read(tmp_path / "seeds")


@pytest.mark.parametrize(("source", "cause"), [(None, "is not set"), ("nowhere", "no such file")])
def test_missing_seeds(source, cause):
    with pytest.raises(SettingError, match=cause):
        read(source)


@pytest.mark.parametrize(
    "header", ["Title,Author", "Book Title,Written By", "Titel,Verfasser", "col1,col2", "A,B"]
)
def test_headers_are_not_taken_for_values(tmp_path, header):
    (tmp_path / "seeds").write_text(f"{header}\nEmma,Jane Austen\nBleak House,Charles Dickens\n")
    relation = read_seeds(Settings({"DIPRE_SEEDS": tmp_path / "seeds"})).relation
    assert (relation.fields, len(relation.seeds)) == (tuple(header.split(",")), 2)


def test_blank_fields_and_pages(tmp_path):
    (tmp_path / "seeds").write_text(
        "title,year,author,_url\nEmma,,Austen,http://a.test/1\nUlysses,1922,Joyce,\n"
    )
    given = read_seeds(Settings({"DIPRE_SEEDS": tmp_path / "seeds"}))
    assert given.relation.fields == ("title", "year", "author")
    assert given.relation.seeds[0].values == ("Emma", "", "Austen")
    assert given.pages == ("http://a.test/1",)
