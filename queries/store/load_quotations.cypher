// The ideas of a build whose quotations have been checked.
MATCH (quotation:CotgraphQuotation {cotgraph_build: $build})
RETURN quotation {.idea, .text, .agreement, .is_expression, .members, .rollouts, .checked} AS fields
ORDER BY quotation.idea
