from functools import cache

import numpy as np


@cache
def keep_freed_memory() -> None:
    """Stop the C allocator from handing a step's temporaries back to the system after each step.

    Faulting them in again can take half of a fit's time. glibc keeps up to twice the size of the
    largest block freed so far, counting blocks of up to 32 MiB (M_MMAP_THRESHOLD in mallopt(3)).
    So one such block is freed, untouched. Other allocators take no notice.
    """
    np.empty(31 * 2**20, dtype=np.uint8)
