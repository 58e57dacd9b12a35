"""Records and generated transactions to text."""

from mfistream.kernels import compiled_folders

__path__[:0] = compiled_folders("outputs")
