"""The items of a log that its tool's own score rests on, as HELM's does on the test split and not on `valid`."""

import numpy as np

from fairtrial.core.notices import Notice
from fairtrial.files.outputs.eval_log import LogFormat
from fairtrial.inputs.logs import BENCHMARK, TASK
from fairtrial.inputs.roles.account import Account


def keep_main_part(account: Account) -> None:
    """Unless a flag has named the field, and so has said what to do with its parts."""
    tool, columns = account.rows.format, account.rows.columns
    if not isinstance(tool, LogFormat) or tool.main_part is None:
        return
    field, main = tool.main_part
    if field not in columns or account.was_named(field):
        return
    parts = np.array(account.labels(field).texts())
    benchmarks = account.labels(BENCHMARK if BENCHMARK in columns else TASK).codes
    others = (parts != main) & np.isin(benchmarks, benchmarks[parts == main])
    if others.any():
        message = f"As in the tool's own score, only the {field} {main} counts. --by {field} shows each."
        account.notices.append(Notice("skipped-lines", message))
        account.keep(~others)
