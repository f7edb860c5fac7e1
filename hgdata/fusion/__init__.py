"""The feature-fusion paper's stages, from a hand in a picture to a row of numbers."""
