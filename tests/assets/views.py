"""What the Dagster UI would show."""

import dagster as dg
from dagster._core.definitions.data_version import CachingStaleStatusResolver
from dagster._core.loader import LoadingContextForTest

import afb_dag
from afb_dag.engine.graph import ASSETS


def colours(instance, asset):
    status = instance.get_status_by_partition(dg.AssetKey(asset), ["a", "b", "c"], afb_dag.ITEMS)
    return {name: value and value.name for name, value in status.items()}


def unsynced(library, instance, item):
    graph = afb_dag.library_definitions(library).resolve_asset_graph()
    resolver = CachingStaleStatusResolver(instance, graph, LoadingContextForTest(instance))
    return {asset for asset in ASSETS if resolver.get_status(dg.AssetKey(asset), item).name != "FRESH"}


def materialised(result):
    """Each asset and item that a run reported, with whether it was computed."""
    events = (event.materialization for event in result.get_asset_materialization_events())
    stages = (event for event in events if event.asset_key.path[-1] in ASSETS)
    return {(event.asset_key.path[-1], event.partition): event.metadata["computed"].value for event in stages}
