"""A bounded random sample of a corpus of any size."""

import heapq

import numpy as np


class ReservoirSampler[Item]:
    """Gives each item a random key, and keeps the items with the highest keys whose sizes sum to `limit`."""

    def __init__(self, limit: float, rng: np.random.Generator) -> None:
        self._limit = limit
        self._rng = rng
        self._heap: list[tuple[float, int, int, Item]] = []
        self._item_count = self.size = 0

    def add_item(self, item: Item, size: int) -> None:
        heapq.heappush(self._heap, (self._rng.random(), self._item_count, size, item))
        self._item_count += 1
        self.size += size
        while self.size - self._heap[0][2] >= self._limit:
            self.size -= heapq.heappop(self._heap)[2]

    def get_items(self) -> list[Item]:
        return [item for *_, item in self._heap]
