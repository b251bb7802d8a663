"""The sections of a warp dataset's page."""
