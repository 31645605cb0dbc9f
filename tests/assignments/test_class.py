"""A small class is set work, answers well and badly, and gets the marks that it should."""

import argparse
import csv
import json
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest
from nbclient import NotebookClient

import voomkit as vk
from voomkit.assignments import assign, grade
from voomkit.assignments.answers import Answers
from voomkit.assignments.key import Entry, Key
from voomkit.assignments.roster import Student
from voomkit.assignments.submissions import File, sort_files

NAMES = ["Ada Lovelace", "Raw Pvalue", "Mary Ann Lee", "Ann Lee", "王伟", "Cut Short", "=1+1", "../../<b>$x$"]
# A student's working, which sees only their folder.
WORKING = """
contrast = {"drug": "treatment[drug] - treatment[control]"}
try:
    found = vk.findings(vk.analyze(data, "~ treatment", contrast))[0]
    fault, culprit = "batch", "day" if "day" in found.title else "machine"
    result = vk.analyze(data, f"~ {culprit} + treatment", contrast)
except vk.InputError as error:
    a, b = str(error).split("'")[1].split(" and ")
    fault, culprit = "lanes", "tube" if data.samples.tube[a] == data.samples.tube[b] else "barcode"
    result = vk.analyze(data.sum_by(culprit), "~ treatment", contrast)
table = result.tables["drug"]
hits = table.index[table[column] < 0.05]
reads, false_hits, fold = data.counts["S03"].sum() / 1e6, 0.05 * len(hits), 2 ** table.log_fc[gene]
"""


def run(command, *words):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    command.run(parser.parse_args(list(map(str, words))))


def set_work(root, names, *more):
    rows = "".join(f'"{name}",{70000 + NAMES.index(name)}\n' for name in names)
    (root / "roster.csv").write_text(f"Name,ID\n{rows}", encoding="utf-8")
    run(assign, "--roster", root / "roster.csv", "--out", root / "work", *more)


def answers_file(root, entry, column="adj_p_value"):
    folder, path = root / "work" / entry.folder, root / f"{entry.code}.json"
    data = vk.read_counts(folder / "counts.tsv", samples=folder / "samples.csv")
    exec(WORKING, names := {"vk": vk, "data": data, "gene": entry.gene, "column": column})
    for question in entry.expected:
        Answers(data, path)(question, names[question])
    return path.read_bytes()


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def root(tmp_path_factory, fixed_secret):
    set_work(root := tmp_path_factory.mktemp("class"), NAMES)
    return root


@pytest.fixture(scope="module")
def entries(root):
    return Key.read(root / "work-key.jsonl").entries


@pytest.fixture(scope="module")
def finished_notebook(root, entries):
    folder = shutil.copytree(root / "work" / entries[0].folder, root / "home")
    notebook = nbformat.read(folder / "assignment.ipynb", 4)
    nbformat.validate(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "code" and " = ..." in cell.source:
            cell.source = cell.source.split("\n", 1)[1]
    notebook.cells[3].source = f"gene, column = {entries[0].gene!r}, 'adj_p_value'{WORKING}"
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    notebook.cells.append(nbformat.v4.new_code_cell(f"open({str(root / 'ran')!r}, 'w')"))
    nbformat.write(notebook, folder / "assignment.ipynb")
    return (folder / "assignment.ipynb").read_bytes()


def test_the_class_gets_the_marks_that_it_should(root, entries, finished_notebook):
    good, cut = answers_file(root, entries[2]), answers_file(root, entries[5])
    own = shutil.make_archive(root / "own", "zip", root / "home")
    with zipfile.ZipFile(root / "download.zip", "w") as archive:
        archive.writestr("lovelaceada_LATE_70000_991_final (2).ipynb", finished_notebook)
        archive.write(own, "Ada Lovelace_12_assignsubmission_file/all.zip")
        archive.writestr("renamed.txt", answers_file(root, entries[1], "p_value"))
        archive.writestr("Mary Ann Lee_13_assignsubmission_file/answers.json", good)
        archive.writestr(f"Ann Lee_14_assignsubmission_file/{entries[2].folder}/answers.json", good)
        archive.writestr(
            "王伟/assignment.ipynb", (root / "work" / entries[4].folder / "assignment.ipynb").read_bytes()
        )
        archive.writestr("half.json", cut[: len(cut) // 2])
        archive.writestr("whose.ipynb", b"\xff\x00")
        archive.writestr("__MACOSX/._half.json", b"\x00")
    command = ["grade", "download.zip", "--key", "work-key.jsonl"]
    done = subprocess.run(
        [sys.executable, "-m", "voomkit", *command], cwd=root, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr

    marks, details = rows(root / "work-marks" / "marks.csv"), rows(root / "work-marks" / "details.csv")
    assert list(marks[0]) == ["Name", "ID", "Grade", "Feedback comments"]
    assert [row["Name"] for row in marks] == [*NAMES[:6], "'=1+1", NAMES[7]]
    assert [row["Grade"] for row in marks] == ["100", marks[1]["Grade"], "100", "", "", "", "", ""]
    assert 55 <= float(marks[1]["Grade"]) < 55 + 0.75 * 45
    assert "adjusted p-values" in marks[1]["Feedback comments"]
    assert [row["status"] for row in details[3:]] == ["not marked"] * 3 + ["missing"] * 2 + ["no one's"]
    for row, note in zip(
        details[3:], ["data of Mary Ann Lee", "no recorded answers", "half.json is damaged"]
    ):
        assert note in row["notes"] and note in done.stdout
    assert "whose.ipynb is damaged" in done.stdout and details[0]["notes"] == ""
    assert "Mary" not in (root / "work-marks" / "feedback" / f"{entries[3].folder}.txt").read_text(
        encoding="utf-8"
    )
    assert not (root / "ran").exists()


def test_the_latest_answer_counts_and_nonsense_costs_only_its_question(root, entries, tmp_path):
    first = answers_file(root, entries[2])
    later = [
        each | {"time": each["time"] + 60, "value": {"a": [1]}}
        for each in json.loads(first)["voomkit_answers"]
    ]
    (tmp_path / "a.json").write_text(json.dumps({"voomkit_answers": later[-1:]}))
    (tmp_path / "b.json").write_bytes(first)
    for _ in range(2):  # the second run must not take the first's feedback for submissions
        run(grade, tmp_path, "--key", root / "work-key.jsonl", "--out", tmp_path / "marks")
    details = rows(tmp_path / "marks" / "details.csv")
    assert details[2]["total"] == "85" and "2 files disagree" in details[2]["notes"]
    assert {row["status"] for row in details} == {"marked", "missing"}


def test_canvas_gets_its_own_columns_back(tmp_path):
    header = "Student,ID,SIS User ID,SIS Login ID,Section"
    (tmp_path / "roster.csv").write_text(
        f'{header},Quiz\n Points Possible,,,,,5\n"Lee, Ann",1,007,al,BIO,3\n'
    )
    run(assign, "--roster", tmp_path / "roster.csv", "--out", tmp_path / "work")
    answers_file(tmp_path, Key.read(key := tmp_path / "work-key.jsonl").entries[0])
    run(grade, *tmp_path.glob("*.json"), "--key", key, "--out", tmp_path / "marks", "--column", "Week 1")
    text = (tmp_path / "marks" / "marks.csv").read_text(encoding="utf-8-sig")
    assert text == f'{header},Week 1\nPoints Possible,,,,,100\n"Lee, Ann",1,007,al,BIO,100\n'


BLACKBOARD = "Week 3 [Total Pts: 20 Score] |77"
PLATFORMS = {
    "canvas": (
        'Student,ID,Section,Week 2 (8),Week 3 (9)\n Points Possible,,,5,"20,00"\n"Lee, Ann",1,B,3,\nBo Wu,2,B,,7\n',
        ["--column", "week 3"],
        'Student,ID,Section,Week 3 (9)\nPoints Possible,,,20\n"Lee, Ann",1,B,17\n',
    ),
    "moodle": (
        "Identifier,Full name,Grade,Maximum Grade,Last modified (grade)\n"
        "Participant 7,Ann Lee,,20.00,-\nParticipant 8,Bo Wu,,20.00,-\n",
        [],
        "Identifier,Full name,Last modified (grade),Grade,Feedback comments\nParticipant 7,Ann Lee,-,17,",
    ),
    "blackboard": (
        f"Last Name,First Name,Username,Total [Total Pts: up to 25 Score] |75,{BLACKBOARD}\nLee,Ann,al,,\nWu,Bo,bw,,\n",
        ["--column", "Week 3"],
        f'"Last Name","First Name","Username","{BLACKBOARD}"\n"Lee","Ann","al","17"\n',
    ),
    "plain": ("Ann Lee\nBo Wu\n", ["--out-of", "10"], "Student,Grade,Feedback comments\nAnn Lee,8.5,"),
}
PLATFORMS["moodle, with --column"] = PLATFORMS["moodle"][0], ["--column", "Week 3"], PLATFORMS["moodle"][2]


def first_student_gets_85(folder, roster):
    """Set the work, and return the arguments that grade it."""
    (folder / "roster.csv").write_text(roster)
    run(assign, "--roster", folder / "roster.csv", "--out", folder / "work")
    entry = Key.read(folder / "work-key.jsonl").entries[0]
    records = json.loads(answers_file(folder, entry))["voomkit_answers"]
    (folder / "85.json").write_text(json.dumps({"voomkit_answers": records[:-1]}))
    return folder / "85.json", "--key", folder / "work-key.jsonl"


@pytest.mark.parametrize("platform", PLATFORMS)
def test_marks_are_scaled_to_the_gradebooks_own_column(tmp_path, platform):
    roster, more, expected = PLATFORMS[platform]
    run(grade, *first_student_gets_85(tmp_path, roster), *more)
    text = (tmp_path / "work-marks" / "marks.csv").read_text(encoding="utf-8-sig")
    assert text.startswith(expected) and ("Wu" in text) == (platform == "plain")


def test_blackboard_needs_a_column_which_may_be_added_later(tmp_path):
    roster, more, expected = PLATFORMS["blackboard"]
    arguments = first_student_gets_85(tmp_path, roster.replace("Week 3", "Week 2"))
    with pytest.raises(vk.InputError, match="no columns are called 'Week 3'"):
        run(grade, *arguments, *more)
    (tmp_path / "newer.csv").write_text(roster)
    for remedy in ([*more, "--roster", tmp_path / "newer.csv"], ["--column", BLACKBOARD]):
        run(grade, *arguments, *remedy)
        assert (tmp_path / "work-marks" / "marks.csv").read_text(encoding="utf-8-sig") == expected


@pytest.mark.parametrize("username", ["alove", "a_love", "alove@example.org"])
def test_blackboards_title_is_not_taken_for_a_student(username):
    students = [Student(name, {"Username": id}, {}) for name, id in [("Ada L", username), ("Dan E", "de")]]
    entries = [Entry(student, code, "", "", "", {}) for student, code in zip(students, ["bbbbbb", "cccccc"])]
    path = f"DE homework_{username}_attempt_2027-01-02-09-30-00_de.ipynb"
    submissions, _ = sort_files([File(path, {"bbbbbb": [(0, "fold", 2)]})], entries)
    assert submissions["bbbbbb"].answers == {"fold": 2} and not submissions["cccccc"].notes


def test_late_work_leaves_the_earlier_marks(root, entries, tmp_path):
    for name, entry in [("first.json", entries[1]), ("late.json", entries[2])]:
        (tmp_path / name).write_bytes(answers_file(root, entry))
    arguments = ["--key", root / "work-key.jsonl", "--out", tmp_path / "marks"]
    run(grade, tmp_path / "first.json", tmp_path / "late.json", *arguments)
    together = contents(tmp_path / "marks")
    shutil.rmtree(tmp_path / "marks")
    for name in ["first.json", "late.json"]:
        run(grade, tmp_path / name, *arguments)
    assert [row["Grade"] for row in rows(tmp_path / "marks" / "marks.csv")][:4] == ["", "100", "100", ""]
    assert contents(tmp_path / "marks") == together

    other = first_student_gets_85(tmp_path, "Ann Lee\nBo Wu\n")
    with pytest.raises(vk.InputError, match="marks of another assignment"):
        run(grade, *other, "--out", tmp_path / "marks")


def test_the_pathways_assignment_comes_with_its_sets(tmp_path):
    set_work(tmp_path, NAMES[:1], "--assignment", "pathways")
    entry = Key.read(tmp_path / "work-key.jsonl").entries[0]
    folder, contrast = tmp_path / "work" / entry.folder, "treatment[drug] - treatment[control]"
    data = vk.read_counts(folder / "counts.tsv", samples=folder / "samples.csv")
    sets = vk.camera(vk.analyze(data, "~ treatment", contrast).fit, folder / "sets.gmt", contrast)
    Answers(data, tmp_path / "a.json")("sets", sets.index[sets["adj_p_value"] < 0.05])
    run(grade, tmp_path / "a.json", "--key", tmp_path / "work-key.jsonl")
    assert rows(tmp_path / "work-marks" / "details.csv")[0]["total"] == "35"


def test_the_folders_hold_the_work_and_nothing_else(root, entries):
    files = contents(root / "work")
    assert sorted(path.relative_to(root / "work").parts for path in files) == sorted(
        (entry.folder, name)
        for entry in entries
        for name in ("assignment.ipynb", "counts.tsv", "samples.csv")
    )
    assert [entry.folder[:-7] for entry in entries[4:]] == ["王伟", "Cut_Short", "1_1", "b_x"]
    assert len({entry.checksum for entry in entries}) == len(NAMES)
    assert not any(Key.read(root / "work-key.jsonl").secret.encode() in content for content in files.values())
    notebook = nbformat.read(root / "work" / entries[7].folder / "assignment.ipynb", 4)
    assert f"\n\n    For {NAMES[7]}\n\n" in notebook.cells[0].source


def test_a_late_student_changes_nothing_else(tmp_path):
    set_work(tmp_path, NAMES[1:3], "--assignment", "interaction")
    next(tmp_path.glob("work/Raw*/assignment.ipynb")).write_text("work in progress")
    before, key = contents(tmp_path / "work"), (tmp_path / "work-key.jsonl").read_bytes()
    shutil.rmtree(next(tmp_path.glob("work/Mary*")))  # a lost folder comes back as it was
    set_work(tmp_path, NAMES[2::-1])
    after = contents(tmp_path / "work")
    assert len(after) == 9 and before.items() <= after.items()
    assert (tmp_path / "work-key.jsonl").read_bytes().startswith(key)


def test_each_key_has_its_own_secret():
    code = "from voomkit.assignments.key import Key; print(*(Key(None, 'first').seed('a') for _ in 'ab'))"
    assert len(set(subprocess.check_output([sys.executable, "-c", code]).split())) == 2


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--key", "work/key.jsonl"], "among students' files"),
        (["--out", "work/again"], "among students' files"),
        (["--key", "other.jsonl"], "not made with the key"),
        (["--key", "roster.csv"], "is not a key"),
        (["--assignment", "diagnosis"], "is the key of the assignment 'first'"),
        (["--roster", "renumbered.csv"], "has the id that 'Ada Lovelace' had"),
    ],
)
def test_assign_refuses_and_writes_nothing(root, monkeypatch, more, message):
    monkeypatch.chdir(root)
    (root / "renumbered.csv").write_text("Name,ID\nAb Early,70000\nAda Lovelace,70009\n")
    before = contents(root)
    with pytest.raises(vk.InputError, match=message):
        set_work(root, NAMES, *more)
    assert contents(root) == before


@pytest.mark.parametrize(("source", "message"), [("nowhere", "does not exist"), (".", "Nothing in")])
def test_grade_refuses_the_wrong_folder(root, tmp_path, source, message):
    with pytest.raises(vk.InputError, match=message):
        run(grade, tmp_path / source, "--key", root / "work-key.jsonl", "--out", tmp_path / "marks")


def test_grade_refuses_the_key_of_another_assignment(root, entries, tmp_path):
    set_work(tmp_path, NAMES[:1], "--assignment", "diagnosis")
    (tmp_path / "Ada Lovelace.json").write_bytes(answers_file(root, entries[2]))
    with pytest.raises(vk.InputError, match="check the folder, and the key"):
        run(grade, tmp_path / "Ada Lovelace.json", "--key", tmp_path / "work-key.jsonl")
