"""Telling a report of ours, from any release, from a file of the user's that has the same ending."""

import re
from importlib import resources


def is_report(text: str, ending: str) -> bool:
    lines = text.splitlines()
    if ending == "md":
        return "## Methods" in lines and lines[-1].startswith("Signature: ")
    if ending == "tex":
        return lines[0].startswith(r"% Needs \usepackage{booktabs}. ")
    if ending == "bib":
        library = resources.files("fairtrial.views").joinpath("templates/sources.bib").read_text("utf-8")
        return set(lines) <= {"", *library.splitlines()}
    # A table of systems, of the points of a power curve, or of findings.
    return re.fullmatch(r"(part,)?metric,name,.*\bbest\b.*|name,size,.*\bpower|finding", lines[0]) is not None
