"""The last checks of a package, its verdicts and its manifest."""
