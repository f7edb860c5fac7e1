"""Download from mirrors, and unpack archives safely."""
