"""Which few patterns set a group apart: `query` asks, `comparison` counts, `rounds` search, and `causes` decides."""
