# Most of what a spec file can say.
events:
  put: {call: [MPI_Send, MPI_Isend], where: tag = 7}
  get: {function: "pop*", as: receive, channel: object, bytes: 8, tag: 1}
  größe: {mark: step, to: thread + 1}
  phase: {type: 9001, value: [1, 2]}
  held: {table: locks, where: wait > 0}
  sum: MPI_Allreduce
topology:
  kind: torus
  dims: [2, 0]
  periodic: [true, false]
  members: 0-3,7,6,5,4
  neighbours: {above: north, corner: [1, 1], partner: [[0, 3], [1, 2]]}
  roles: {master: 0, helper: rest}
  where: tag < 100
loops:
  exchange:
    ranks: [even, 1-]
    pattern: ((put(east) get(west) | get(west), put(each helper)){2,4} sum? {größe 'phase'} put & get*)+
    forbid: held
  bare: sum{3} -> put(same)
errors:
  short message: {table: messages, where: sent_bytes < posted_bytes, severity: warning, message: too short}
  mismatched-sizes:
  lonely: {use: mismatched pairs}
model:
  activities:
    assemble: {function: build_matrix}
    iterate: {loop: "solver.c:88", optional: true}
  order: assemble (iterate+ & assemble?)
