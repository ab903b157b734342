topology: {kind: graph, directed: true, over: threads, edges: [[1, 2], 2 -> 3, reader-4]}
errors: [mismatched-pairs]
