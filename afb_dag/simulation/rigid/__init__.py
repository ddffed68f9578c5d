"""Scenarios that test one claim each about an item whose joints are locked."""
