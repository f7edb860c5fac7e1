"""Make splits: protocols, what must stay together, and class balance."""
