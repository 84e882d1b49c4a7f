"""The last module that the fork server imports: it loads the kernels of the stages that were imported before it."""

import sys

from varimp_tui.core.settings.all import Settings
from varimp_tui.parallel.kernels import load_kernels

load_kernels([name for name in sys.modules if name.startswith("varimp_tui.") and name.endswith(".stage")], Settings())
