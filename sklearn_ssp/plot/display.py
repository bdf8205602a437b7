"""What the displays share."""

from typing import Any


class Display:
    """After `plot`, ``ax_`` and ``figure_`` hold matplotlib's axes and figure."""

    ax_: Any

    @property
    def figure_(self) -> Any:
        """The figure that holds ``ax_``."""
        return self.ax_.figure
