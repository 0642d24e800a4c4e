"""Training on a Dask cluster, in rounds between which the replicas merge their changes."""
