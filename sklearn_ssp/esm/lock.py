"""The lock that is held while the runtime or a model loads."""

import threading

# A fork takes the newest lock first, and a load needs that module's. In the other order, the fork
# would hold it while it waits for the load.
import sklearn_ssp.runtime.parallel  # noqa: F401
from sklearn_ssp.runtime.forks import hold_over_forks

LOADING = hold_over_forks(threading.RLock())
