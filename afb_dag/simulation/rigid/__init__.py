"""Scenarios that test one claim each. All but `rest` lock the item's joints."""
