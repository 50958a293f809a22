// Sets properties on nodes, which the rows name by their element ids.
UNWIND $rows AS row
MATCH (node) WHERE elementId(node) = row.node
SET node += row.fields
