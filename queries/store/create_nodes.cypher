// One node with $label for each row, in order.
UNWIND $rows AS row
CREATE (node:$($label)) SET node = row
RETURN collect(elementId(node)) AS nodes
