// The node at which every rollout begins.
CREATE (start:Start {cotgraph_build: $build}) RETURN elementId(start) AS node
