// One JUDGED edge for each row.
UNWIND $rows AS row
MATCH (source) WHERE elementId(source) = row.source
MATCH (target) WHERE elementId(target) = row.target
CREATE (source)-[edge:JUDGED]->(target) SET edge = row.fields
