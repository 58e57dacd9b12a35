"""Analyses that compare each lane's report with its last, and so have something to save."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from mfistream.analyses.sharing.findings import Miner
from mfistream.analyses.sharing.pipeline import Pipeline
from mfistream.mining.query import Query
from mfistream.mining.records import NOTHING, Records


@dataclass
class Memory:
    """A lane's last report, as the itemsets that a state can hold. It changes only as reports are delivered."""

    itemsets: Records = NOTHING


class Remembering(Pipeline):
    """Its baselines have a `suffix` to their lanes' names, so that a run of another kind leaves them alone."""

    suffix: ClassVar[bytes]

    def __init__(self, query: Query, threads: int, overlap: bool = False) -> None:
        super().__init__(query, threads, overlap)
        self._memories: dict[bytes, Memory] = {}

    @abstractmethod
    def miner_with(self, memory: Memory) -> Miner: ...

    def miner_for(self, lane: bytes) -> Miner:
        return self.miner_with(self._memories.setdefault(lane, Memory()))

    def baselines(self) -> dict[bytes, Records]:
        own = {lane + self.suffix: memory.itemsets for lane, memory in self._memories.items() if memory.itemsets.size}
        return self._baselines | own

    def restore(self, baselines: dict[bytes, Records]) -> None:
        for name, itemsets in baselines.items():
            if name.endswith(self.suffix):
                self._memories[name.removesuffix(self.suffix)] = Memory(itemsets)
            else:
                self._baselines[name] = itemsets

    def forget(self, lane: bytes) -> None:
        super().forget(lane)
        self._memories.pop(lane, None)
