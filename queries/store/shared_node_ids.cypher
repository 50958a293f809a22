// The element ids of the answers and the levels' nodes of some builds.
UNWIND $builds AS build
MATCH (node:Answer|Theme|Strategy|Role {cotgraph_build: build})
RETURN collect([labels(node)[0], build, coalesce(node.id, node.value), elementId(node)]) AS nodes
