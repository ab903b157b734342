# pipeline.c. Pushes and pops pair up by the lock of their queue.
events:
  put: {region: put, as: send}
  get: {function: queue_pop, as: receive}
topology:
  kind: line
loops:
  relay:
    pattern: (get(left) put(right))+
errors: [mismatched-pairs]
