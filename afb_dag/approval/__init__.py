"""Claims, keys, signatures and explanations."""
