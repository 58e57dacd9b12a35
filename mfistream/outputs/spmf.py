"""SPMF's `b c #SUP: 2`. The header is a comment to SPMF."""

from mfistream.kernels.outputs.format import Layout
from mfistream.outputs.fimi import FimiWriter


class SpmfWriter(FimiWriter):
    itemset_layout = Layout(b" ", (b" #SUP: ",), b"\n")
    rule_layout = Layout(b" ", (b" #SUP: ", b"", b" #CONF: ", b" #LIFT: "), b"\n", b" ==> ")
    reserved = FimiWriter.reserved | {"==>", "#SUP:", "#CONF:", "#LIFT:"}
