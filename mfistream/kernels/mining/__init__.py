"""The search for itemsets, and the records that it leaves."""

from mfistream.kernels import compiled_folders

__path__[:0] = compiled_folders("mining")
