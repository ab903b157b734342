# ring.c follows the first loop, and departs from the second at once.
events:
  put: {call: MPI_Send}
  get: {call: MPI_Recv}
topology:
  kind: ring
loops:
  exchange:
    pattern: (put(right) get(left))+
  reversed:
    ranks: 0
    pattern: (get(left) put(right))+
