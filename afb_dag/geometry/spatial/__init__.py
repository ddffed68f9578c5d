"""The spatial kernel: one triangle tree and its queries, winding numbers, clipping, polytopes and stable poses.

Most of it is compiled, because the searches call it millions of times from loops that cannot call libigl. Code that
asks about whole arrays of points from Python uses libigl, through `afb_dag.geometry.distance`.

A plane is a row of a unit normal and an offset, and a point is inside it where `normal . point <= offset`.
"""
