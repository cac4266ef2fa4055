"""What the two papers' examples share: options, a cache to resume from, and writing tables and figures."""

import argparse
from pathlib import Path

import pandas as pd
from joblib import Memory
from matplotlib.figure import Figure

import sklearn_rank


def parser_for(description, name):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("results", name), help="the folder for results")
    parser.add_argument("--quick", action="store_true", help="a small run on generated data, to see that it works")
    return parser


def resumable(function, folder):
    """Each result is kept on disk, by its arguments, so that a second run goes on where the first one stopped."""
    return Memory(folder / "cache" / sklearn_rank.__version__, verbose=0).cache(function)


def published(name, index):
    """As text, to keep the paper's digits."""
    return pd.read_csv(Path(__file__).parent / "published" / f"{name}.csv", comment="#", dtype=str).set_index(index)


def digits(value, places=3):
    return f"{value:.{places}f}".removeprefix("0") if places else f"{value:.0f}"


def beside(measured, paper):
    """Each measured cell, and then in brackets the published one, where there is one."""
    return measured + (" (" + paper + ")").reindex_like(measured).fillna("")


def markdown(title, table):
    table = table.reset_index()
    rows = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(map(str, row))} |\n" for row in rows)


def panels(n_rows, n_columns, **options):
    figure = Figure((max(3.2 * n_columns, 6), 2.5 * n_rows + 0.5), layout="constrained")
    return figure, figure.subplots(n_rows, n_columns, squeeze=False, **options)


def write(folder, tables, figures):
    text = "\n".join(markdown(title, table) for title, table in tables.items())
    (folder / "tables.md").write_text(text, encoding="utf-8")
    for name, figure in figures.items():
        figure.savefig(folder / f"{name}.png", dpi=80)
    print(f"\n{text}\nThe tables and {len(figures)} figures are in {folder}")
