"""A million tasks, and what ten times the nodes, partitions, iterations or records cost."""

from .bench import figure, row, table

LARGE_CLUSTER = {"cluster.profile": "cloud", "cluster.nodes": 1_000, "cluster.cores": 4, "input.size": "100GB"}
CRASH = ("--fault", "crash:7@iteration 3")

MILLIONS = [
    ("logistic-regression", {"params.partitions": 4_000, "params.iterations": 250}),
    ("pagerank", {"params.partitions": 4_000, "params.iterations": 248}),
]

# A workload, its settings, and the one of them that grows.
GROWTH = [
    ("pagerank", {"cluster.nodes": 100, "params.partitions": 4_000}, "cluster.nodes"),
    ("pagerank", {"params.partitions": 2_000}, "params.partitions"),
    ("pagerank", {"params.partitions": 2_000, "params.iterations": 3, "strategy": "hadoop"}, "params.partitions"),
    ("pagerank", {"cluster.nodes": 100, "params.partitions": 800, "params.iterations": 30}, "params.iterations"),
    ("k-means", {"cluster.nodes": 100, "params.partitions": 800, "params.iterations": 30}, "params.iterations"),
    ("pagerank", {"cluster.nodes": 8, "input.size": "1GB", "params.rows": 300_000}, "params.rows"),
    ("k-means", {"cluster.nodes": 8, "input.size": "1GB", "params.rows": 100_000}, "params.rows"),
]


def run(bench, workload, settings):
    changes = (f"--set={key}={value}" for key, value in (LARGE_CLUSTER | settings).items())
    return bench.reported(bench.write("scale.toml", f'workload = "{workload}"'), *changes, *CRASH)


def measure(bench):
    table("On 1,000 nodes, with a crash", "Tasks", "Recomputed", "Seconds", "Memory")
    for workload, settings in MILLIONS:
        if bench.wants(f"{workload}, million"):
            measured, report = run(bench, workload, settings)
            row(workload, f"{report['tasks']:,}", f"{report['recomputed_tasks']:,}", *measured.cells())

    table("Workload", "Key raised 10x", "From", "Seconds at 10x", "Memory at 10x", "Growth of time", "Growth of memory")
    for workload, settings, key in GROWTH:
        name = f"{workload} under {settings['strategy']}" if "strategy" in settings else workload
        if bench.wants(f"{name}, {key}"):
            (small, _), (large, _) = (run(bench, workload, settings | {key: settings[key] * k}) for k in (1, 10))
            ratios = figure(large.seconds / small.seconds), figure(large.peak / small.peak)
            row(name, f"`{key}`", f"{settings[key]:,}", *large.cells(), *ratios)
