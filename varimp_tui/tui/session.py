"""What the user has chosen so far, which all pages share. Importing it needs neither pydantic nor Polars."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from varimp_tui.core.settings.all import Settings
    from varimp_tui.runs.folder import RunFolder
    from varimp_tui.tui.opened import Opened


@dataclass
class Session:
    # The settings that the user gave. They are always valid; the preset and the defaults supply the rest.
    given: dict[str, Any] = field(default_factory=dict)
    opened: Opened | None = None
    # The run that Progress and Results show.
    run: RunFolder | None = None
    # A line of the file that the Data page is about to show.
    line: int | None = None
    # The one that it showed last.
    last_line: int = 0

    def settings(self, changes: Mapping[str, Any] | None = None) -> Settings:
        """The settings as they are, or as they would be after `changes`."""
        from varimp_tui.core.settings.all import make_settings

        return make_settings(self._given_after(changes or {}))

    def change(self, changes: Mapping[str, Any]) -> None:
        """None restores a default. If a value will not do, this raises and nothing changes."""
        from varimp_tui.core.settings.all import changed

        self.given = changed(self.settings(changes))

    def _given_after(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        kept = {name: value for name, value in self.given.items() if name not in changes}
        return kept | {name: value for name, value in changes.items() if value is not None}
