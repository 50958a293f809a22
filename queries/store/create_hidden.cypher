// One node for each row, in order. It gets its label once all of its edges are written.
UNWIND $rows AS row
CREATE (node:CotgraphHidden) SET node = row, node.cotgraph_build = $build
RETURN elementId(node) AS node
