# relay.paje, another tool's trace of a pipeline. Only the events differ from pipeline.yaml.
events:
  put: {type: Queue, value: "push *", as: send, channel: "substr(name, 6)"}
  get: {type: Queue, value: "pop *", as: receive, channel: "substr(name, 5)"}
topology:
  kind: line
loops:
  relay:
    pattern: (get(left) put(right))+
errors: [mismatched-pairs]
