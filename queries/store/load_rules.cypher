// The name and the rule of each tag of some builds.
UNWIND $builds AS build
MATCH (tag:Tag {cotgraph_build: build})
RETURN build, tag.name AS name, tag.rule AS rule ORDER BY name
