"""The version of the packages' format. This module imports nothing, so a build with nothing to do can afford it."""

PACKAGE_FORMAT = 3
