"""Rules, and following a window's changes."""

from mfistream.kernels import compiled_folders

__path__[:0] = compiled_folders("analyses")
