"""From raw files to one parquet file a data set. An edit to this code reruns every study."""
