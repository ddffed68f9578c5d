import pytest

from afb_dag.library.sheet import read_sheet
from afb_dag.model.errors import InputError
from tests.libraries import write

EXPECTED = [
    {"name": "Tasse grün", "source": "a.obj", "mass": {"kg": "0.118"}},
    {"name": "007", "source": "b.obj", "mass": {"kg": "1.250"}},
]


def rows(tmp_path, content):
    return read_sheet(write(tmp_path, {"items.csv": content}), "items.csv")


@pytest.mark.parametrize(
    "content",
    [
        "name,source,mass_kg\nTasse grün,a.obj,0.118\n007,b.obj,1.250\n",
        "Name;Source;Mass (kg)\r\nTasse grün;a.obj;0,118\r\n007;b.obj;1,250\r\n".encode("cp1252"),
        "NAME\tSOURCE\tMASS.KG\nTasse grün\ta.obj\t0.118\n007\tb.obj\t1.250".encode("utf-16"),
        "Our parts, by name,,\n,,\n name , source , mass_kg ,,\n\nTasse grün, a.obj ,0.118\n,,\n007,b.obj,1.250,,\n",
        'sep=,\n"name","source","mass_kg"\r"Tasse grün","a.obj","0,118"\r"007","b.obj","1,250"\r'.encode("utf-8-sig"),
    ],
    ids=["clean", "german_excel", "unicode_text", "title_and_blanks", "quoted"],
)
def test_a_sheet_as_saved_equals_a_clean_one(tmp_path, content):
    assert [(row.values, row.problem) for row in rows(tmp_path, content)] == [(values, None) for values in EXPECTED]


@pytest.mark.parametrize(
    "content", ['name,mass_kg\na,"1,250"\n', "name;mass_kg\na;1.250\n", "name;mass_kg\na;1.250\nb;0,5"]
)
def test_a_number_that_could_be_thousands_is_not_guessed(tmp_path, content):
    problem = rows(tmp_path, content)[0].problem
    assert problem.code == "ambiguous_number"
    assert "line 2" in problem.message


def test_an_unquoted_decimal_comma_is_not_dropped(tmp_path):
    assert "`118`" in rows(tmp_path, "name,mass_kg\na,0,118\n")[0].problem.message


def test_utf_8_is_never_taken_for_another_encoding_and_own_columns_are_ignored(tmp_path):
    (row,) = rows(tmp_path, "name,# price,#bin,notes\na,3,4," + "蔡瞅价镰" * 5)
    assert (row.values, row.problem) == ({"name": "a", "notes": "蔡瞅价镰" * 5}, None)


def test_lists_and_nested_keys(tmp_path):
    (row,) = rows(tmp_path, 'name,scale,tags,collider_method,about.author\na,1 2 3,"red, small",hull,Example\n')
    assert row.values == {
        "name": "a",
        "scale": ["1", "2", "3"],
        "tags": ["red", "small"],
        "collider": {"method": "hull"},
        "about": {"author": "Example"},
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("title\nname,mass_g\n", r"line 2: unknown column `mass_g`.*`mass_kg`"),
        ("a.obj,mm\n", "no header row"),
        ("name,unit,Unit\n", "twice"),
        ('name,notes\na,"open\nb,x\n', "never closed"),
        (b"PK\x03\x04\x14\x00\x06\x00\x08\x00\x00\x00!\x00\x81\x8d", "not a text file"),
    ],
)
def test_a_wrong_sheet_names_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        rows(tmp_path, content)
