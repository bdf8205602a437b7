"""Ending a run tidily when it is killed, or its terminal closes."""

import math
import signal
import time

_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_CLEAN_UP_SECONDS = 5


class _Stopped(KeyboardInterrupt):
    """After a plain `KeyboardInterrupt` inside an import, Python may report death by SIGINT."""


def interrupt_on_stop_signals() -> None:
    """Make them unwind like Ctrl-C, which removes partial files and a cluster's model."""
    interrupted_at = -math.inf

    def interrupt(*_: object) -> None:
        nonlocal interrupted_at
        # A closing terminal and `timeout` signal twice, and the second would stop the clean-up.
        if time.monotonic() - interrupted_at > _CLEAN_UP_SECONDS:
            interrupted_at = time.monotonic()
            raise _Stopped

    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # As under `nohup`.
            signal.signal(number, interrupt)
