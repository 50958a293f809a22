// For each row's build: its tag $name is hidden and goes to the draft $build, to be cleared with it.
// The row's hidden node, if it has one, becomes that tag. A tag can displace an idea.
UNWIND $rows AS row
MATCH (graph:Graph {cotgraph_build: row.build})
SET graph.filled = [part IN graph.filled WHERE part <> 'ideas']
WITH graph, row
CALL (row) {
  MATCH (old:Tag {cotgraph_build: row.build}) WHERE old.name = $name
  REMOVE old:Tag, old.graph SET old:CotgraphHidden, old.cotgraph_build = $build
}
MATCH (node) WHERE elementId(node) = row.node
REMOVE node:CotgraphHidden SET node:Tag, node.cotgraph_build = row.build, node.graph = graph.name
