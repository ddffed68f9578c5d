# dagster.yaml for many machines. Every machine sets these variables, and sees the library and the output folder
# under the same paths.
telemetry:
  enabled: false
storage:
  postgres:
    postgres_url:
      env: AFB_POSTGRES_URL
run_launcher:
  module: afb_dag.resources.celery_launcher
  class: CancellingLauncher
  config:
    broker:
      env: AFB_REDIS_URL
    backend:
      env: AFB_REDIS_URL
    default_queue: afb
concurrency:
  runs:
    max_concurrent_runs: 2  # one for each Celery worker
run_monitoring:  # ends a run that never starts or never stops, so that it blocks no other
  enabled: true
  start_timeout_seconds: 90
  cancel_timeout_seconds: 90
  poll_interval_seconds: 10
