"""What every display shares."""

from abc import ABC, abstractmethod
from typing import Any, Self

from .._data.files import require_extra


class Display(ABC):
    """Holds figures that were computed once, and can draw them on any axes."""

    name: str | None

    @abstractmethod
    def _draw(self, ax: Any, style: dict[str, Any]) -> Any:
        """Draw and label, and return the main line."""

    def plot(self, ax: Any = None, *, name: str | None = None, **style: Any) -> Self:
        """Draw, and set `ax_`, `figure_` and `line_`.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            By default, those of a new figure.
        name : str, optional
            For the legend.
        **style
            For `matplotlib.pyplot.plot`.

        Returns
        -------
        self
        """
        require_extra("plot", "Plotting", "matplotlib")
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots(layout="constrained")[1]
        name = self.name if name is None else name
        self.line_ = self._draw(ax, style if name is None else {"label": literal(name)} | style)
        self.ax_, self.figure_ = ax, ax.figure
        if ax.get_legend_handles_labels()[0]:
            ax.legend()
        return self


def literal(text: object) -> str:
    """Matplotlib reads "$" as maths, and leaves a label that starts with "_" out of the legend."""
    label = str(text).replace("$", r"\$")
    return f" {label}" if label.startswith("_") else label


def count_axis(ax: Any, label: str) -> None:
    """A logarithmic x axis that also has a place for 0."""
    from matplotlib.ticker import EngFormatter

    ax.set_xscale("symlog", linthresh=1, linscale=0.3)
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.set_xlabel(label)
