"""A job, and the run that drives it: input to windows to reports, on a schedule and with checkpoints."""
