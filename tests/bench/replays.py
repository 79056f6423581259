"""What a what-if costs, as a multiple of one run of the same program."""

from .bench import PROGRAMS, agree, figure, row, table
from .spark import CASES

CRASH = "--fault", "crash:1@50%"


def measure(bench):
    table("Program", "`run`, s", "With a crash at 50%", "`compare` of seven", "A replay of its trace, s")
    for case in CASES:
        if not case.large or not bench.wants(case.program):
            continue
        program, data = PROGRAMS / f"{case.program}.py", ["--", bench.input(case.input, case.large)]
        alone = bench.rddlab("run", program, "--no-advice", *data)
        crashed = bench.rddlab("run", program, "--no-advice", *CRASH, *data)
        compared = bench.rddlab("compare", program, *CRASH, *data)
        agree(f"the runs of {case.program}", [alone.printed, crashed.printed, compared.printed[: len(alone.printed)]])
        bench.rddlab("run", program, "--no-advice", "--trace", "recorded.rddtrace", *data, runs=1)
        replayed = bench.rddlab("run", "recorded.rddtrace", "--no-advice", *CRASH)
        times = (f"{run.seconds / alone.seconds:.2f} times" for run in (crashed, compared))
        row(case.program, figure(alone.seconds), *times, figure(replayed.seconds))
