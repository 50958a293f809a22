// Marks anew which switches of some builds lead to a node that rollouts use earlier.
UNWIND $builds AS build
MATCH (source:Theme|Strategy|Role {cotgraph_build: build})-[edge:SWITCH]->(target)
SET edge.back = target.position < source.position
