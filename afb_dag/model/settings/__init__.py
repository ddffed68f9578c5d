"""What users may write in item.yaml and library.yaml."""
