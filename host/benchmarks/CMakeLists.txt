# Programs that `make bench` runs.
