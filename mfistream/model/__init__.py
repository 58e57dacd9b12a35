"""The values that pass between the layers: batches, snapshots, items, durations, quantities and the watermark."""
