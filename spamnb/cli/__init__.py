"""The click commands. Each module imports only what its command needs."""

import gc

# Collections would walk a training run's million live terms, and slow the import of click.
gc.set_threshold(100_000)
