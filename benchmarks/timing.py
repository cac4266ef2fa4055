"""Times contenders in turns, and prints the ratios."""

import math
import time

ROUNDS = 3


def race(contenders, *, rounds=ROUNDS, repeat=1):
    """Each contender's best time, in seconds. They take turns, so a slow spell of the machine hits them all."""
    best = dict.fromkeys(contenders, math.inf)
    for _ in range(rounds):
        for name, run in contenders.items():
            started = time.perf_counter()
            for _ in range(repeat):
                run()
            best[name] = min(best[name], (time.perf_counter() - started) / repeat)
    return best


def duration(seconds):
    unit, size = next((pair for pair in [("s", 1), ("ms", 1e-3), ("µs", 1e-6)] if seconds >= pair[1]), ("ns", 1e-9))
    return f"{float(f'{seconds / size:.3g}'):g} {unit}"


def report(job, ours, others, targets, *, per=1):
    """A row for each of the others. A target is the least speed-up over that one."""
    for name, seconds in others.items():
        verdict = ""
        if name in targets:
            verdict = f"{targets[name]:.2g}x" + ("" if seconds / ours >= targets[name] else " MISSED")
        cells = [job, duration(ours / per), f"{name} {duration(seconds / per)}", f"{seconds / ours:.2f}x", verdict]
        row(*cells)


def row(*cells):
    print("| " + " | ".join(f"{cell:.4f}" if isinstance(cell, float) else cell for cell in cells) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
