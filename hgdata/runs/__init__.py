"""Recipes and the records of runs: all about training that is known without torch."""
