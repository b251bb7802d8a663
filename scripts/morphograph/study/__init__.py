"""The samples of a dataset, the design of its study, and which samples are excluded."""
