"""Any release of Streamlit may move its inner modules and private names."""

import re

from tests.support import ROOT


def test_only_streamlits_public_names_are_used():
    private = re.compile(r"(?:from|import) streamlit\.(?!typing\b)\w+|\bst\.(?:_|experimental_|beta_|runtime)\w*")
    files = [ROOT / "app.py", *ROOT.glob("pages/*.py"), *ROOT.glob("upliftcore/**/*.py")]
    assert [name for file in files for name in private.findall(file.read_text("utf-8"))] == []
