// Gives a draft's hidden $nodes their $label and graph. The nodes of that label
// that they replace are hidden and go to the draft, to be cleared with it.
CALL () {
  MATCH (old:Theme|Strategy|Role|Idea|Tag {cotgraph_build: $owner})
  WHERE $label IN labels(old)
  REMOVE old:$($label), old.graph SET old:CotgraphHidden, old.cotgraph_build = $build
}
UNWIND $nodes AS id
MATCH (node) WHERE elementId(node) = id
REMOVE node:CotgraphHidden SET node:$($label), node.cotgraph_build = $owner, node.graph = $graph
