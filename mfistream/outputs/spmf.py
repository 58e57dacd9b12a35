"""SPMF's `b c #SUP: 2`. The header is a comment to SPMF."""

from mfistream.kernels.outputs.format import Layout
from mfistream.outputs.fimi import FimiWriter
from mfistream.results.base import Columns

_LABELS = {"count": b" #SUP: ", "confidence": b" #CONF: ", "lift": b" #LIFT: ", "ratio": b" #RATIO: ", "p": b" #P: "}


class SpmfWriter(FimiWriter):
    reserved = FimiWriter.reserved | {"==>", "#SUP:", "#CONF:", "#LIFT:", "#RATIO:", "#P:"}

    def layout(self, columns: Columns) -> Layout:
        return Layout(b" ", tuple(_LABELS.get(name, b"") for name in columns.measures), b"\n", b" ==> ")
