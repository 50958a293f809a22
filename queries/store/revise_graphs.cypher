// Records that some graphs changed, and sets properties on them.
UNWIND $rows AS row
MATCH (graph:Graph {cotgraph_build: row.build})
SET graph += row.fields, graph.revision = graph.revision + 1
