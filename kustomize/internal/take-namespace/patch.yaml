# A replacement fails if its source field is missing, and a namespace often is. So the source's whole metadata has been
# copied to /borrowed, and this keeps nothing of it but the namespace, if there is one.
- {op: copy, from: /metadata/name, path: /borrowed/name}
- {op: copy, from: /metadata/labels, path: /borrowed/labels}
- {op: copy, from: /metadata/annotations, path: /borrowed/annotations}
- {op: add, path: /borrowed/finalizers, value: []}
- {op: remove, path: /borrowed/finalizers}
- {op: move, from: /borrowed, path: /metadata}
