"""Runs the Python of each page, in order, as a script outside the checkout."""

import importlib.util
import re

import pytest
from support import ROOT, run_python


def blocks_of(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text())


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if blocks_of(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_page_runs(page, tmp_path):
    blocks = [block for block in blocks_of(page) if "import torch" not in block or importlib.util.find_spec("torch")]
    assert "assert" in "".join(blocks)
    run_python("\n".join([f"import os; os.chdir({str(tmp_path)!r})", *blocks]))
    for picture in re.findall(r"!\[.*\]\((.*)\)", page.read_text()):
        assert (page.parent / picture).exists()
        assert picture not in "".join(blocks) or (tmp_path / picture).stat().st_size > 0
