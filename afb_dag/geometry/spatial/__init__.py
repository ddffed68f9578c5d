"""The spatial kernel: the triangle tree, winding numbers, clipping, polytopes and stable poses."""
