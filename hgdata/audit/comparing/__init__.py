"""What differs between two datasets, whatever their formats."""
