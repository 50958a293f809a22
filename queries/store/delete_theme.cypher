// Takes the theme level off a build.
MATCH (node:Theme {cotgraph_build: $build}) DETACH DELETE node
