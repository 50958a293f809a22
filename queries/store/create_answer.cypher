// One answer for each row, in order.
UNWIND $rows AS row
CREATE (node:Answer) SET node = row, node.cotgraph_build = $build
RETURN elementId(node) AS node
