// For each of some builds, its answers, each with the number of its rollouts.
UNWIND $builds AS build
RETURN COLLECT { MATCH (answer:Answer {cotgraph_build: build}) RETURN [answer.value, answer.rollouts] } AS answers
