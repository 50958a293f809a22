// Deletes what more rollouts make untrue: a build's ideas and switches.
CALL () { MATCH (idea:Idea {cotgraph_build: $build}) DETACH DELETE idea }
MATCH (:Theme|Strategy|Role {cotgraph_build: $build})-[switch:SWITCH]->() DELETE switch
