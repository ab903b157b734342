topology: {kind: tree, arity: 3, root: 2, size: 8}
