# workers.c: the master answers whoever asks, and at last stops each worker.
events:
  ask: {call: MPI_Send, where: tag = 1}
  hear: {call: MPI_Recv, where: tag = 1}
  assign: {call: MPI_Send, where: tag = 2}
  stop: {call: MPI_Send, where: tag = 3}
  take: {call: MPI_Recv, where: "tag IN (2, 3)"}
topology:
  kind: star
  roles: {master: 0, worker: rest}
loops:
  serve:
    role: master
    pattern: (hear(worker) assign(same))+ hear(each worker) stop(each worker)
  work:
    role: worker
    pattern: (ask(master) take(master))+
