// Gives a new build the quoted ideas of the graph that it is built from.
UNWIND $rows AS row
CREATE (quotation:CotgraphQuotation) SET quotation = row, quotation.cotgraph_build = $build
