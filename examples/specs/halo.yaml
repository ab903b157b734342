# halo.c. The torus's sides and the ranks' places come from MPI_Cart_create.
events:
  put: {call: [MPI_Send, MPI_Isend]}
  get: {call: MPI_Recv}
  sum: {call: MPI_Allreduce}
topology:
  kind: torus
loops:
  exchange:
    pattern: >
      ({put(north) put(south) put(west) put(east)}
       {get(north) get(south) get(west) get(east)}
       sum)+
errors: [mismatched-sizes, mismatched-pairs]
