"""Claims, signatures and package verification."""
