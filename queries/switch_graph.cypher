// The strategies, themes or roles and the SWITCH edges between them, as nodes and relationships.
// $graph (text): the graph's name
// $level (strategy|theme|role) = "theme": which level to read
// $min_rollouts (integer) = 5: leave out the edges of fewer rollouts
MATCH (source:Strategy|Theme|Role {graph: $graph})-[switch:SWITCH]->(target)
WHERE toLower(labels(source)[0]) = $level AND switch.rollouts >= $min_rollouts
RETURN source, switch, target ORDER BY switch.count DESC, source.id, target.id
