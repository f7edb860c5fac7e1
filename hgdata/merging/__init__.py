"""Make one dataset of several."""
