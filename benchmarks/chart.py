"""Draws the targets of the speed table in docs/performance.md: python -m benchmarks.chart"""

import re
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parent.parent / "docs"
ROW = r"(?m)^\| (.+?) \| .+? \| (implicit|irspack|rusket|LightFM|pandas).*? \| ([\d.]+)x \| ([\d.]+)x.*\|$"

jobs, peers, measured, targets = zip(
    *re.findall(ROW, (DOCS / "performance.md").read_text(encoding="utf-8")), strict=True
)
labels = [f"{job.replace('`', '').removesuffix(', per row')} ({peer})" for job, peer in zip(jobs, peers, strict=True)]
ax = Figure(figsize=(9, 0.3 * len(labels) + 1), layout="constrained").subplots()
bars = ax.barh(labels, list(map(float, measured)), color="#0072b2", label="measured")
ax.bar_label(bars, fmt="%.1fx", padding=6, size="small")
ax.plot(list(map(float, targets)), labels, "|", color="#e69f00", markersize=14, markeredgewidth=3, label="target")
ax.set(xscale="log", xlim=(0.8, 60), xlabel="Times the speed of the peer in brackets")
ax.set_xticks([1, 2, 5, 10, 20, 50], ["1", "2", "5", "10", "20", "50"])
ax.invert_yaxis()
ax.legend(loc="upper right")
ax.figure.savefig(DOCS / "images/speed.png", dpi=100)
