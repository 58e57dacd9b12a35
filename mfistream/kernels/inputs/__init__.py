"""Text and Python values to flat transactions."""

from mfistream.kernels import compiled_folders

__path__[:0] = compiled_folders("inputs")
