"""Asks a running web server what its pages ask."""

import json
import urllib.request

from afb_dag.engine.graph import ASSETS
from tests.servers import wait_for

_METADATA = """metadataEntries {label ... on TextMetadataEntry {text} ... on PathMetadataEntry {path}}"""


class Dagster:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"

    def ask(self, query, **variables):
        body = json.dumps({"query": query, "variables": variables}).encode()
        request = urllib.request.Request(f"{self.url}/graphql", body, {"Content-Type": "application/json"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as response:
            (answer,) = json.load(response)["data"].values()
        return answer

    def node(self, asset, fields):
        return self.ask(f'{{assetNodeOrError(assetKey: {{path: ["{asset}"]}}) {{... on AssetNode {{{fields}}}}}}}')

    def unsynced(self, items):
        fields = f"each: staleStatusByPartition(partitions: {json.dumps(items)})"
        statuses = {asset: self.node(asset, fields)["each"] for asset in ASSETS}
        return {(a, item) for a in ASSETS for item, status in zip(items, statuses[a], strict=True) if status == "STALE"}

    def red(self, asset):
        fields = "assetPartitionStatuses {... on DefaultPartitionStatuses {failedPartitions}}"
        return set(self.node(asset, fields)["assetPartitionStatuses"]["failedPartitions"])

    def partition(self, asset, item):
        """Its metadata as the page merges it, and whether the page has a banner of a failed run."""
        node = self.node(
            asset,
            f'latestRunForPartition(partition: "{item}") {{id status}}'
            f'made: assetMaterializations(partitions: ["{item}"], limit: 1) {{runId timestamp {_METADATA}}}'
            f'seen: assetObservations(partitions: ["{item}"]) {{timestamp {_METADATA}}}',
        )
        (made,), run = node["made"], node["latestRunForPartition"]
        events = [made, *(one for one in reversed(node["seen"]) if int(one["timestamp"]) >= int(made["timestamp"]))]
        shown = {e["label"]: e.get("text") or e.get("path") for event in events for e in event["metadataEntries"]}
        return shown | {"banner": bool(run and run["status"] == "FAILURE" and run["id"] != made["runId"])}

    def check(self, asset):
        """Its headline, its description, and the partitions that passed and that failed."""
        (check,) = self.node(
            asset,
            """assetChecksOrError {... on AssetChecks {checks {
                last: executionForLatestMaterialization {status evaluation {description}}
                items: partitionStatuses {... on AssetCheckDefaultPartitionStatuses {
                    passed: succeededPartitions failed: failedPartitions}}}}}""",
        )["assetChecksOrError"]["checks"]
        last = check["last"] or {"status": None, "evaluation": None}
        items = {key: set(names) for key, names in (check["items"] or {}).items()}
        return {"status": last["status"], **(last["evaluation"] or {"description": ""}), **items}

    def runs(self):
        """The newest first."""
        found = self.ask("{runsOrError {... on Runs {results {id status tags {key value}}}}}")["results"]
        return [run | {"tags": {tag["key"]: tag["value"] for tag in run["tags"]}} for run in found]

    def status(self, run_id):
        return next(run["status"] for run in self.runs() if run["id"] == run_id)

    def launch_backfill(self, assets, items):
        """Returns the id of its first run, as soon as there is one."""
        answer = self.ask(
            """mutation($p: LaunchBackfillParams!) {launchPartitionBackfill(backfillParams: $p) {
                ... on LaunchBackfillSuccess {backfillId} ... on Error {message}}}""",
            p={"assetSelection": [{"path": [asset]} for asset in assets], "partitionNames": items},
        )
        backfill = answer["backfillId"]
        return wait_for(lambda: [run["id"] for run in self.runs() if run["tags"].get("dagster/backfill") == backfill])[
            0
        ]

    def launch(self, job, config=None):
        selector = {"repositoryLocationName": "afb", "repositoryName": "__repository__", "jobName": job}
        return self.ask(
            """mutation($p: ExecutionParams!) {launchRun(executionParams: $p) {
                ... on LaunchRunSuccess {run {id}} ... on Error {message}}}""",
            p={"selector": selector, "runConfigData": config or {}},
        )["run"]["id"]

    def outcome(self, run_id):
        return wait_for(lambda: {self.status(run_id)} & {"SUCCESS", "FAILURE", "CANCELED"}).pop()

    def terminate(self, run_id):
        return self.ask(f'mutation {{terminateRun(runId: "{run_id}") {{__typename}}}}')["__typename"]

    def sensor(self, name, action=None):
        location = 'repositoryLocationName: "afb", repositoryName: "__repository__"'
        selector = f'sensorSelector: {{{location}, sensorName: "{name}"}}'
        if action:
            self.ask(f"mutation {{{action}({selector}) {{__typename}}}}")
        state = "sensorState {status ticks(limit: 3) {status error {message causes {message}}}}"
        return self.ask(f"{{sensorOrError({selector}) {{... on Sensor {{{state}}}}}}}")["sensorState"]
