// The tag of each row's build and name, made if it is missing, in order.
UNWIND $rows AS row
MERGE (tag:Tag {cotgraph_build: row.build, name: row.fields.name}) ON CREATE SET tag += row.fields
RETURN elementId(tag) AS node
