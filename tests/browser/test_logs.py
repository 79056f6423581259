from tests.tools import ROOT

LOGS = ROOT / "tests" / "formats" / "logs"


def test_a_dropped_event_log_opens_packed_or_rolling(visit):
    tab = visit()
    tab.settled()
    for name, tasks in [("words.lz4", 26), ("eventlog_v2_crash", 22)]:
        tab.drop(LOGS / name)
        tab.until(
            lambda state, tasks=tasks: (
                [(it["measured"], it["tasks"]) for it in state["reports"] or []] == [(True, tasks)]
            )
        )
