"""`squall bench compare` and the reports, on real processes. No test depends on how long anything takes."""

import html.parser
import json
import os
import subprocess
import sys

import markdown_it
import pytest

import squall as sq

QUICKLY = ["--seconds", "0.001", "--peak", "1e30", "--device", "cpu"]
# With it no interval can leave out 1, so no verdict fails.
SURE = ["--confidence", "0.999999999999"]
SUITE = """
import os, numpy as np, squall as sq
from model import step, SIZE
u = np.arange(1.0, SIZE + 1)
def case(device):
    print("a case may print")
    return sq.bench.Work(lambda: step(u), inputs=u, is_warm=True)
def absent(device):
    raise sq.bench.Skip("no such file")
suite = sq.bench.Suite().add("step", case).add("absent", absent)
suite.add_peer("step", "plain", lambda device: lambda: u / 3)
"""


def bench(*arguments, cwd):
    command = [sys.executable, "-m", "squall", "bench", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600, check=False)


def script(path, *arguments):
    command = [sys.executable, path, *map(str, arguments)]
    return subprocess.run(command, cwd=path.parent, capture_output=True, text=True, timeout=600, check=False)


def project(folder, formula="u / 3", size=50, more=""):
    (folder / "timing").mkdir(parents=True, exist_ok=True)
    (folder / "model.py").write_text(f"SIZE = {size}\ndef step(u): return {formula}\n")
    (folder / "timing" / "cases.py").write_text(
        f"import sys; sys.path.append({str(folder)!r})\n{SUITE}\n{more}\nsuite.main()\n"
    )
    return folder / "timing" / "cases.py"


def git(folder, *words):
    subprocess.run(
        ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *words],
        cwd=folder,
        check=True,
        capture_output=True,
    )


def commit(folder):
    git(folder, "add", ".")
    git(folder, "commit", "--message", "Change")


def test_two_revisions_of_a_script_are_compared_and_the_checkout_is_left_alone(tmp_path):
    git(tmp_path, "init")
    for formula in ["u / 3", "u * (1 / 3)"]:
        project(tmp_path, formula)
        commit(tmp_path)
    project(tmp_path, "not committed")
    options = ["--program", "timing/cases.py", "--json", "--same-bits", *QUICKLY, *SURE]
    done = bench("compare", "HEAD~1", "HEAD", *options, cwd=tmp_path / "timing")
    assert done.returncode == 1, done.stderr
    step, absent = json.loads(done.stdout)["comparisons"]
    assert step["changes"][0]["count"] == sum(n / 3 != n * (1 / 3) for n in range(1, 51))
    assert step["changes"][0]["worst"].startswith("axis-1 = ")
    assert len(step["base"]["samples_ms"]) >= 10
    assert (absent["verdict"], absent["head"]["status"], absent["head"]["median_ms"]) == (
        "not compared",
        "skipped",
        None,
    )
    assert step["base"]["inputs"][0]["ranges"] == [["axis-1", 0, 50]]
    assert (tmp_path / "build" / "revisions" / ".gitignore").exists()
    assert "not committed" in (tmp_path / "model.py").read_text()


def test_a_module_of_the_working_tree_does_not_pass_for_a_revisions(tmp_path):
    git(tmp_path, "init")
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "installed.py").write_text("")
    project(tmp_path, more=f"sys.path.append({str(tmp_path / 'lib')!r}); import installed")
    commit(tmp_path)
    done = bench("compare", "HEAD", ".", "--program", "timing/cases.py", *QUICKLY, cwd=tmp_path)
    assert done.returncode == 2 and f"installed is imported from {tmp_path}, not from" in done.stdout


def test_a_run_that_crashes_keeps_its_results_and_the_old_file(tmp_path):
    path = project(tmp_path, more="suite.add('crash', lambda _: os._exit(7)).add('last', case)")
    (tmp_path / "run.json").write_text("old")
    assert script(path, "--save", tmp_path / "run.json", *QUICKLY).returncode == 7
    assert (tmp_path / "run.json").read_text() == "old"
    cases = json.loads(bench("report", "run.json.unfinished", "--json", cwd=tmp_path).stdout)["cases"]
    assert [case["status"] for case in cases] == ["unchecked", "skipped", "failed", "skipped"]


def test_a_script_that_changes_meanwhile_is_refused(tmp_path):
    path = project(tmp_path, more="suite.add('edit', lambda _: os.utime(__file__) or case(_))")
    done = bench("compare", path, path, *QUICKLY, cwd=tmp_path)
    assert done.returncode == 2 and "has changed during the comparison" in done.stderr


def test_revisions_are_built_with_cmake(tmp_path):
    example = os.path.join(
        os.path.dirname(os.path.realpath(os.path.dirname(sq.__file__) + "/bin/squall")), "time-diffusion"
    )
    git(tmp_path, "init")
    for last in ["add_custom_target(all_cases ALL false)", "configure_file(${FROM} bin/cases COPYONLY)"]:
        (tmp_path / "CMakeLists.txt").write_text(f"cmake_minimum_required(VERSION 3.22)\nproject(P NONE)\n{last}\n")
        commit(tmp_path)
    options = [
        "--program",
        "cases",
        f"-DFROM={example}",
        "--filter",
        "small",
        "--builds",
        "my builds (new)",
        *QUICKLY,
        *SURE,
    ]
    done = bench("compare", "HEAD", "HEAD", "--same-bits", "--json", *options, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    (small,) = json.loads(done.stdout)["comparisons"]
    assert (small["name"], small["head"]["status"], small["changes"]) == ("diffuse/small", "verified", [])
    broken = bench("compare", "HEAD~1", "HEAD", *options, cwd=tmp_path)
    assert broken.returncode == 2 and "cannot build" in broken.stderr and "all_cases" in broken.stderr


def test_a_crash_or_an_exception_fails_its_case_alone(tmp_path):
    cases = "suite.add('crash', lambda _: {}).add('raise', lambda _: {}).add('last', case)"
    base = project(tmp_path / "a", more=cases.format("case(_)", "case(_)"))
    head = project(tmp_path / "b", more=cases.format("os.write(2, b'last words') and os._exit(7)", "1 / 0"))
    done = bench("compare", base, head, "--json", *QUICKLY, *SURE, cwd=tmp_path)
    assert done.returncode == 1, done.stderr
    found = {own["name"]: own for own in json.loads(done.stdout)["comparisons"]}
    assert "ended with status 7" in found["crash"]["reason"] and "last words" in found["crash"]["reason"]
    assert "ZeroDivisionError" in found["raise"]["reason"]
    assert [name for name, own in found.items() if own["verdict"] != "not compared"] == ["step", "last"]


def test_saved_results_serve_as_a_base_for_the_same_workload_only(tmp_path):
    base = project(tmp_path / "a")
    done = script(base, "--save", tmp_path / "base.json", "--json", *QUICKLY[2:], "--threshold", "0.9")
    saved = json.loads((tmp_path / "base.json").read_text())
    assert json.loads(done.stdout) == saved and not (tmp_path / "base.json.unfinished").exists()
    assert all(saved[key] for key in ["device", "driver", "compiler", "library_compiler", "date"])
    assert saved["cases"][0]["inputs"][0]["ranges"] == [["axis-1", 0, 50]]
    assert saved["cases"][0]["checksum"] == saved["cases"][0]["peers"][0]["checksum"]
    again = bench("compare", "base.json", "base.json", cwd=tmp_path)
    assert again.returncode == 0 and " 1.000 " in again.stdout
    larger = bench("compare", "base.json", project(tmp_path / "b", size=51), *QUICKLY, cwd=tmp_path)
    assert larger.returncode == 2 and "step: the workloads differ: input 0 is f64 (axis-1: [0, 50))" in larger.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["compare", "nothing", "nothing"], 2, "'nothing' is no file, folder or git revision"),
        (["compare", ".", "."], 2, "there is no program 'squall' in ."),
        (["compare", "/bin/true", "/bin/true"], 2, "did not answer as `squall bench`"),
        (["compare", "kept.json", "kept.json"], 2, "cannot read results from kept.json: it is not JSON"),
        (["compare", "kept.json", ".", "--save", "./kept.json"], 2, "names it twice"),
        (["compare", "."], 2, "head is required"),
        (["--plain-gpu", "compare", ".", "."], 2, "--plain-gpu comes before"),
        (["report", "gone.json"], 1, "No such file"),
        (["--html", "no/folder.html"], 1, "cannot write no/folder.html"),
        (["no such case"], 1, "see --list"),
        (["--serve"], 1, "for `compare` alone"),
    ],
)
def test_mistakes_are_named(tmp_path, arguments, status, message):
    (tmp_path / "kept.json").write_text("mine")
    done = bench(*arguments, cwd=tmp_path)
    assert (done.returncode, message in done.stderr) == (status, True), done.stderr
    assert (tmp_path / "kept.json").read_text() == "mine"


@pytest.mark.parametrize("name", ["latency/repeated-call", "nufft/2d1-small/f32", "vortex/short/1e3/dict/u32"])
def test_squalls_own_report_has_what_the_targets_are_held_against(tmp_path, name):
    done = bench(name, "--json", *QUICKLY, cwd=tmp_path)
    report = json.loads(done.stdout)
    (case,) = report["cases"]
    assert report["commit"] and (case["name"], case["verified"]) == (name, True)
    assert case["median_ms"] > 0 and len(case["checksum"]) == 16


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.texts.append(data)


NAMES = ["<script>alert(1)</script>", "a|b\\|c", "`x` ``y``", "[l](u) *b* @team #1", '"><img src=x>&amp;', " θ "]


def test_names_stay_text_in_every_report(tmp_path):
    path = project(tmp_path, more=f"for name in {NAMES!r}: suite.add(name, case).add_peer(name, name, absent)")
    assert script(path, "--save", tmp_path / "run.json", *QUICKLY).returncode == 0
    for command in [["report", "run.json"], ["compare", "run.json", "run.json"]]:
        done = bench(*command, "--html", "page.html", "--markdown", "page.md", cwd=tmp_path)
        assert all(name in done.stdout for name in NAMES)
        page = Page((tmp_path / "page.html").read_text())
        comment = Page(markdown_it.MarkdownIt("commonmark").enable("table").render((tmp_path / "page.md").read_text()))
        for own in page, comment:
            assert set(NAMES) <= set(own.texts)
            assert not own.tags & {"script", "img", "a", "em", "link"} and not own.attributes & {"src", "href"}
        assert "table" in comment.tags
