# For `dagster dev`. AFB_LIBRARY and AFB_OUT name the library and its output folder; the default is data_catalog.
load_from:
  - python_module:
      module_name: afb_dag.definitions
      attribute: defs
      location_name: afb
