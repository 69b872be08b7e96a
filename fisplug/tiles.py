"""Working on a table in tiles of rows, so that no (N, R, D) array ever exists whole."""

import math
import operator
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import reduce
from itertools import pairwise
from typing import Self, TypeVar

from fisplug.arrays import Array, Namespace
from fisplug.backends.allocator import keep_freed_memory
from fisplug.interfaces.backend import Backend

Item = TypeVar("Item")
Result = TypeVar("Result")


class Tiler:
    """Cuts rows into tiles and works through them, on threads where that helps.

    Neither the cuts nor the order of results depends on the number of threads.
    """

    def __init__(self, backend: Backend, table: Array, n_threads: int | None) -> None:
        self.backend, self._table, self._wanted = backend, table, n_threads
        self._n_threads = 0  # until the threads are taken over
        self._pool: ThreadPoolExecutor | None = None
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        keep_freed_memory()
        self._stack.enter_context(self.backend.computing())
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def cut(
        self, n_rows: int, row_bytes: int, row_products: int = 0, fixed_bytes: int = 0
    ) -> list[slice]:
        """Tiles of nearly equal size; an even number, if several, so that cores finish together."""
        count = math.ceil(n_rows * row_bytes / self.backend.tile_bytes)
        if fixed_bytes:  # work that every tile repeats must not outweigh that on its rows
            fewest = 2 if fixed_bytes < 8 * self.backend.tile_bytes else 1  # nor fill the memory
            count = min(count, max(fewest, n_rows * row_bytes // fixed_bytes))
        # Setting the library's threads aside takes time, and for small products it starts none.
        if count > 1 or n_rows * (row_products or row_bytes) > 2**15:
            self.take_over_threads()
        count = min(n_rows, count + count % 2 if count > 1 else 1)
        return [slice(*ends) for ends in pairwise(n_rows * i // count for i in range(count + 1))]

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], at_once: int | None = None
    ) -> Iterator[Result]:
        """Only a few items are under way at once, as each result may be as large as the model."""
        if self._pool is None or len(items) == 1:
            return map(function, items)
        return self._map_on_threads(self._pool, function, items, at_once or 2 * self._n_threads + 1)

    def sum(
        self, function: Callable[[Item], Array], items: Sequence[Item], at_once: int | None = None
    ) -> Array:
        """The function must return a new array."""
        return reduce(operator.iadd, self.map(function, items, at_once))

    def concat(self, function: Callable[[Item], Array], items: Sequence[Item]) -> Array:
        parts = list(self.map(function, items))
        return parts[0] if len(parts) == 1 else self.backend.xp.concat(parts)

    def take_over_threads(self) -> None:
        """Hold the library's own pool at one thread, and use tile threads in its place."""
        native = self.backend.native_pool
        if native is None or self._n_threads:
            return
        # On a machine with many cores, the threads' temporaries must not outgrow the table.
        n_rows, n_columns = self._table.shape
        row_bytes = n_columns * (4 if self._table.dtype == self.backend.xp.float32 else 8)
        affordable = (n_rows * row_bytes + 2**26) // (8 * self.backend.tile_bytes + 32 * row_bytes)
        self._n_threads = self._wanted or min(native.free_threads(), max(2, affordable))
        self._stack.enter_context(native.hold())
        if self._n_threads > 1:
            pool = ThreadPoolExecutor(self._n_threads, "fisplug", native.join)
            self._pool = self._stack.enter_context(pool)

    def _map_on_threads(
        self,
        pool: ThreadPoolExecutor,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        at_once: int,
    ) -> Iterator[Result]:
        def work(item: Item) -> Result:
            with self.backend.computing():
                return function(item)

        pending: deque[Future[Result]] = deque()
        if len(items) <= min(self._n_threads, at_once):
            # Waking a thread takes long beside one tile, so the caller works rather than waits.
            pending.extend(pool.submit(work, item) for item in items[1:])
            yield function(items[0])
        else:
            for item in items:
                pending.append(pool.submit(work, item))
                if len(pending) >= at_once:
                    yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def long_axis_last(xp: Namespace, tile: Array) -> Array:
    """The same (n, D) values, laid out in memory along the longer axis.

    Results inherit their inputs' layout, and array libraries are several times faster along
    long runs of memory. The standard has no word for layout, but flattening makes such a copy.
    """
    if tile.shape[0] is None:  # a graph that is traced for any number of rows
        return tile
    tall = tile.shape[0] > tile.shape[1]
    tile = tile.mT if tall else tile
    tile = xp.reshape(xp.reshape(tile, (-1,)), tile.shape)
    return tile.mT if tall else tile
