// Keeps the id and the members of each idea that format 2 stored. Its quotation was never checked.
// There, an id's last digit told an expression.
MATCH (idea:Idea) WHERE idea.cotgraph_build IS NOT NULL AND idea.kind IS NULL
MATCH (graph:Graph {cotgraph_build: idea.cotgraph_build})
WITH idea, graph, COLLECT { MATCH (idea)<-[:SAYS]-(step:Step) RETURN DISTINCT step.text } AS members
MERGE (quotation:CotgraphQuotation {cotgraph_build: idea.cotgraph_build, idea: idea.id})
ON CREATE SET quotation.text = idea.text, quotation.is_expression = idea.id % 10 >= 3,
  quotation.members = members, quotation.rollouts = graph.rollouts, quotation.checked = false
