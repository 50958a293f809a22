// Each distinct node of some builds' levels, with its description.
UNWIND $builds AS build
MATCH (node:Theme|Strategy|Role {cotgraph_build: build}) WHERE labels(node)[0] IN $labels
WITH labels(node)[0] AS label, node.id AS id, min(node.ordinal) AS ordinal, max(node.description) AS description
RETURN label, id, description ORDER BY ordinal, id
