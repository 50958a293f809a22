// Stores an idea's checked quotation, unless another command was first. Gives the one that is
// stored, and no row if the graph has been rebuilt or added to.
MATCH (:Graph {cotgraph_build: $build, rollouts: $fields.rollouts})
MERGE (quotation:CotgraphQuotation {cotgraph_build: $build, idea: $fields.idea})
FOREACH (_ IN CASE WHEN quotation.checked AND quotation.rollouts = $fields.rollouts THEN [] ELSE [1] END |
  SET quotation += $fields)
RETURN quotation {.idea, .text, .agreement, .is_expression, .members, .rollouts, .checked} AS fields
