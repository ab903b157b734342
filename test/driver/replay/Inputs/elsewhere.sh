#!/bin/sh
# Runs a rank; all but rank 0 under a host name of their own, which makes them remote.
[ "$OMPI_COMM_WORLD_RANK" = 0 ] && exec "$@"
# shellcheck disable=SC2016 # the inner shell expands these
exec unshare -cu --keep-caps sh -c 'hostname "node$OMPI_COMM_WORLD_RANK" && exec "$@"' sh "$@"
