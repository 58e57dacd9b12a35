from mfistream.windows.transaction import TransactionWindow
__version__ = "0.1.0"
