events:
  shift: {call: MPI_Sendrecv}
topology:
  kind: ring
loops:
  rounds: {ranks: all, pattern: shift+}
errors:
  short message: {table: messages, where: sent_bytes < posted_bytes}
