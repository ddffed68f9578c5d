"""What the URDF, MJCF and USD readers share."""
