"""Reading and checking config/config.yaml and study files."""
