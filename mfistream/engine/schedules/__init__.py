"""When reports are due. A schedule moves a window over each batch, and stops wherever one is."""
