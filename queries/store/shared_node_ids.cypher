// The element ids of the answers, roles and strategies of some builds.
UNWIND $builds AS build
MATCH (node:Answer|Role|Strategy {cotgraph_build: build})
RETURN collect([labels(node)[0], build, coalesce(node.id, node.value), elementId(node)]) AS nodes
