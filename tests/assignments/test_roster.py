"""Class lists as people save them."""

import openpyxl
import pytest

import voomkit as vk
from voomkit.assignments.roster import read_roster

NAMES = ["Ada Lovelace", "José Núñez"]
ROSTERS = {
    "canvas": "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (55)\n,,,,,Manual Posting\n"
    '    Points Possible,,,,,10\n"Lovelace, Ada",101,s1,al,BIO,3\n"Núñez, José",102,s2,jn,BIO,\n',
    "moodle": '"First name","Last name","ID number",Institution,"Email address","Course total (Real)"\n'
    "Ada,Lovelace,,,al@example.org,-\nJosé,Núñez,,,jn@example.org,-\n",
    "moodle worksheet": 'Identifier,"Full name","Email address",Status,Grade\n'
    '"Participant 7",Ada Lovelace,al@example.org,No submission,\n"Participant 8",José Núñez,jn@example.org,,\n',
    "blackboard": '"Last Name"\t"First Name"\t"Username"\t"Student ID"\nLovelace\tAda\tal\t-\nNúñez\tJosé\tjn\t-\n',
    "semicolons": "Vorname;Nachname;Matrikelnummer;Note\r\nAda;Lovelace;1;1,3\r\nJosé;Núñez;2;2,0\r\n;;;\r\n",
    "another language": "Etunimi;Sukunimi;Numero\nAda;Lovelace;1\nJosé;Núñez;2\n",
    "under a title": "BIO 101, autumn\n\nName,Email\nAda Lovelace,al@example.org\nJosé Núñez,jn@example.org\n",
    "one column": "name\nAda Lovelace\n\n José  Núñez \n",
    "one column with commas": "Student name\nLovelace, Ada\nNúñez, José\n",
    "no header": "Ada Lovelace\nJosé Núñez",
    "no header, one comma": "Ada Lovelace\nNúñez, José",
    "no header, with ids": "1,Ada Lovelace\n2,José Núñez\n",
    "fenced list": "```\nAda Lovelace\nJosé Núñez\n```\n",
    "fenced table": "```csv\nName,ID\nAda Lovelace,1\nJosé Núñez,2\n```\n",
    "markdown table": "| Name | ID |\n|---|---|\n| Ada Lovelace | 1 |\n| José Núñez | 2 |\n",
    "a row twice": "id,name\n01,Ada Lovelace\n2,José Núñez\n1,Ada Lovelace\n",
}


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "roster.csv").write_bytes(text.encode(encoding))
    return read_roster(tmp_path / "roster.csv").students


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("kind", ROSTERS)
def test_every_kind_gives_the_same_class(tmp_path, kind, encoding):
    assert [student.name for student in read(tmp_path, ROSTERS[kind], encoding)] == NAMES


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [("Name", "Student number"), *zip(NAMES, (1001, 1002))]:
        book.active.append(row)
    book.save(tmp_path / "roster.xlsx")
    assert [s.ids for s in read_roster(tmp_path / "roster.xlsx").students] == [
        {"Student number": n} for n in ("1001", "1002")
    ]


def test_addresses_alone_are_ids(tmp_path):
    students = read(tmp_path, "al@example.org\njn@example.org\nAL@example.org\n")
    assert [student.name for student in students] == ["al@example.org", "jn@example.org"]


@pytest.mark.parametrize("header", ["id", "Reg"])
def test_namesakes_with_their_own_ids_are_two_students(tmp_path, header):
    students = read(tmp_path, f"name,Quiz,{header}\nWei Zhang,7,B001\nWei Zhang,9,B002\n")
    assert [student.cells for student in students] == [
        {"name": "Wei Zhang", header: n} for n in ("B001", "B002")
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Wei Zhang\nAda Lovelace\nWei Zhang\n", "cannot be told apart: 'Wei Zhang'"),
        ("name,id\nAda,1\nBob,1\n", "'Ada 1', 'Bob 1'"),
        ("name,id\n", "No student"),
        (",,\n", "No student"),
        ('name,id\n"Ada,1\nBob,2\n', "quotation mark"),
        ("".join(f"gene{i},1\n" for i in range(6000)), "limit is 2,000"),
    ],
    ids=["namesakes", "shared id", "header only", "blank", "quote", "too long"],
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(vk.InputError, match=message):
        read(tmp_path, text)
