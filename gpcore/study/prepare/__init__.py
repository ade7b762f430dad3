"""From raw files to one parquet file a data set."""
