"""Storing transactions, their names and their times."""

from mfistream.kernels import compiled_folders

__path__[:0] = compiled_folders("windows")
