#!/bin/sh
# Runs a rank; rank 0 only once the file `go` exists.
while [ "$OMPI_COMM_WORLD_RANK" = 0 ] && [ ! -e go ]; do sleep 0.05; done
exec "$@"
